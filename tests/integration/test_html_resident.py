"""The HTML report shows what a process holds beside its heap."""

import pytest
from resident_sample import MIB, fragmented, leaky, touched
from system_programs import require_module

require_module("selenium")
pytest_plugins = ["html_fixtures"]


def test_mappings_and_stacks_are_shown_apart_from_the_heap(report, tmp_path):
    page = report(leaky().save(tmp_path / "sim.hsp"))
    assert page.texts("#largest .cause") == ["build_mesh (sim.c:5)"]
    assert page.text("#mappings li") == (
        "map_buffer (sim.c:12) 9.00 MiB Callers from advance (sim.c:20) from main (sim.c:30)")
    assert page.text("#thread_stacks h2") == "Threads' stacks: 72.0 MiB"
    assert page.text("#resident-peak .card-value") == "12.0 MiB"
    assert "--inspect=yes" in page.text("#resident")


def test_the_resident_line_has_a_scale_of_its_own(report, tmp_path):
    page = report(leaky().save(tmp_path / "sim.hsp"))
    line, heap_top = page.js("""
        const {data, scales} = Chart.getChart(document.querySelector('#timeline canvas'));
        return [data.datasets.find(set => set.yAxisID === 'resident').data, scales.y.max]""")
    assert line == [{"x": step, "y": (4 + step) * MIB} for step in range(9)]
    assert heap_top < 10_000


def test_a_growing_mapping_is_a_cause(report, tmp_path):
    page = report(leaky().save(tmp_path / "sim.hsp"))
    assert page.texts("#growing .cause") == ["spawn (sim.c:16)", "map_buffer (sim.c:12)"]
    assert page.texts("#growing .rate") == [
        "+8.00 MiB a step in threads' stacks", "+1.00 MiB a step in mappings"]
    assert not page.texts("#growing .link")


@pytest.mark.parametrize("processes", [1, 2])
def test_it_is_not_just_steady_while_the_resident_size_climbs(report, tmp_path, processes):
    for pid in range(100, 100 + processes):
        touched(pid=pid).save(tmp_path / f"heapscope.{pid}.hsp")
    page = report(tmp_path)
    assert page.text("#verdict.growing .card-value") == "Resident size grows"
    assert "1.00 MiB a step" in page.text("#resident-growth .rate")
    assert "make_table (sim.c:5)" in page.text("#resident-growth")
    assert not page.texts(".steady")


def test_an_inspection_is_explained(report, tmp_path):
    page = report(fragmented(keeper="<b>keep</b>").save(tmp_path / "sim.hsp"))
    assert "allocator held beyond the blocks, by glibc 100 MiB" in page.texts("#resident-parts tr")
    assert page.texts("#resident-sites tbody tr")[0] == (
        "make_table (sim.c:5) heap 64.0 MiB 8.00 MiB 0 B")
    assert "pinned most by" in page.text("#resident") and not page.texts("#resident b")


def test_after_an_attach_the_earlier_heap_is_unknown(report, tmp_path):
    page = report(fragmented(attached="yes").save(tmp_path / "sim.hsp"))
    assert page.texts("#resident-parts .name") == [
        "new heap", "new mappings", "unknown", "stacks", "files", "profiler"]
    assert "are unknown" in page.text("#resident") and "pinned most" not in page.text("#resident")


def test_the_page_of_several_processes_explains_the_largest(report, tmp_path):
    leaky(pid=100).save(tmp_path / "heapscope.100.hsp")
    fragmented(pid=101).save(tmp_path / "heapscope.101.hsp")
    page = report(tmp_path)
    assert page.text("#mappings h2") == "Mappings: 25.0 MiB"
    assert page.texts("#resident .caption")[0].startswith("sim (pid 101): 119 MiB")
    assert "sim (pid 101)" in page.text("#resident-curve")
