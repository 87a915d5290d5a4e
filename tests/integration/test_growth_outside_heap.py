"""Mappings, threads' stacks and the resident size in `growth`, `check` and `watch`."""

import json
import random
import sys
import xml.etree.ElementTree as ElementTree

import pytest

from harness import BUILD, built_with, words
from profile_writer import AUTOMATIC, CHECKPOINT, Frame, Location, ProfileWriter

KIB, MIB = 1 << 10, 1 << 20
SAMPLE = 16
CLIENT_LIBRARY = BUILD / "lib/.libs/libheapscope.so"
LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"


def in_object(function, path):
    return Frame((Location(function),), path)


class Run(ProfileWriter):
    """A process with a level heap of 1 MiB."""

    def __init__(self, heap=MIB, **keys):
        super().__init__(mappings="yes", **keys)
        self.table = self.site("load_table sim.c:5", "main sim.c:90")
        if heap:
            self.allocate(self.table, heap)

    def mapping(self, function="map_buffer sim.c:20", **options):
        return self.site(in_object("mmap", LIBC), function, "main sim.c:91", kind="mapping",
                         **options)

    def step(self, resident=20 * MIB, files=2 * MIB, **gauges):
        if resident is not None:
            gauges.update(program_resident_bytes=resident, program_file_bytes=files)
        self.snapshot("step", **gauges)


@pytest.fixture
def save(tmp_path):
    return lambda run, name="run.hsp": run.save(tmp_path / name)


def forgetful(steps=30, **keys):
    run = Run(**keys)
    site = run.mapping()
    for step in range(steps):
        run.allocate(site, 64 * KIB)
        run.step(20 * MIB + step * 64 * KIB)
    return run


def with_resident(sizes, **keys):
    run = Run(**keys)
    for size in sizes:
        run.step(size)
    return run


def climbing(**keys):
    return with_resident((20 * MIB + step * MIB for step in range(30)), **keys)


@pytest.mark.parametrize("heap", [MIB, 0])
def test_a_forgotten_mapping_is_a_cause_but_no_site(save, ask, heapscope, heap):
    path = save(forgetful(heap=heap))
    result = ask("growth", path)
    [cause] = result["causes"]
    assert (cause["kind"], cause["line"], cause["bytes_per_step"]) == ("mapping", 20, 64 * KIB)
    assert (result["verdict"], result["bytes_per_step"], result["sites"]) == ("growing", 0, [])
    assert result["mapping_bytes_per_step"] == 64 * KIB
    assert (result["resident"]["verdict"], result["resident"]["part"]) == ("growing", "mappings")
    assert "+64.0 KiB a step in mappings" in words(heapscope("growth", path))
    heapscope("check", path, "--max-growth", "64K")
    heapscope("check", path, "--max-growth", "63K", status=1)


def test_mappings_alone_do_not_let_a_heap_budget_pass(save, heapscope):
    heapscope("check", save(forgetful(heap=0)), "--max-peak", "1G", status=2)


def test_one_line_has_a_cause_of_each_kind_and_the_budget_is_their_sum(save, ask, heapscope):
    run = Run()
    frames = (in_object("pthread_create", LIBC), "spawn sim.c:30", "main sim.c:92")
    stack, block = run.site(*frames, kind="stack"), run.site(*frames)
    for _ in range(10):
        run.allocate(stack, 8 * MIB)
        run.allocate(block, 272)
        run.step()
    path = save(run)
    result = ask("growth", path)
    assert [(cause["kind"], cause["function"], cause["bytes_per_step"])
            for cause in result["causes"]] == [("stack", "spawn", 8 * MIB), ("heap", "spawn", 272)]
    assert (result["bytes_per_step"], result["growing_sites"]) == (272, 1)
    assert "never joined or detached" in words(heapscope("growth", path))
    heapscope("check", path, "--max-growth", 8 * MIB + 272)
    heapscope("check", path, "--max-growth", 8 * MIB + 271, status=1)
    heapscope("check", path, "--max-growth", 0, "--ignore", "spawn")


@pytest.mark.parametrize("shape", ["unmapped", "reserved", "holes", "replaced"])
def test_healthy_mappings_name_no_cause(save, ask, shape):
    run = Run()
    site, old = run.mapping(), run.site(kind="mapping", unrecorded=True, thread=0)
    run.allocate(site, 64 * MIB)
    run.allocate(old, 40 * MIB + 12 * KIB, 43)
    if shape == "replaced":
        site = run.mapping("refill sim.c:21")
    for step in range(30):
        if shape == "holes":
            run.change(site, -4 * KIB, 1)
        elif shape != "reserved":
            run.allocate(site, MIB)
            run.free(old if shape == "replaced" else site, MIB)
        run.step(reserved_bytes=step << 33)
    result = ask("growth", save(run))
    assert (result["verdict"], result["causes"]) == ("steady", [])


def test_unmapping_all_before_the_last_step_hides_nothing(save, ask):
    run = Run()
    site = run.mapping()
    for step in range(20):
        run.allocate(site, MIB)
        run.step((20 + step) * MIB)
    run.free(site, 20 * MIB, 20)
    run.step()
    result = ask("growth", save(run))
    assert [cause["bytes_per_step"] for cause in result["causes"]] == [MIB]
    assert result["resident"]["bytes_per_step"] == pytest.approx(MIB)


@pytest.mark.parametrize("unit", ["ms", "B"])
def test_over_time_samples_show_what_no_snapshot_does(save, ask, unit):
    run = Run(time_unit=unit)
    site = run.mapping()
    for tick in range(1, 21):
        run.allocate(site, MIB, 16)
        run.snapshot(kind=CHECKPOINT, flags=SAMPLE, time=500 * tick if unit == "ms" else MIB,
                     wall_us=500_000 * tick, program_resident_bytes=(20 + tick) * MIB)
    result = ask("growth", save(run))
    assert (result["verdict"], result["time_unit"]) == ("growing", "ms")
    assert result["causes"][0]["bytes_per_time"] == pytest.approx(MIB / 500)
    assert result["resident"]["bytes_per_time"] == pytest.approx(MIB / 500)
    assert result["resident"]["bytes_per_step"] is None


def test_the_limit_has_a_date_while_other_memory_climbs(save, ask, heapscope):
    path = save(forgetful())
    result = ask("growth", path, "--limit", "65M")
    assert (result["limit_step"], result["total_limit_step"]) == (None, 1023)
    assert result["resident"]["limit_step"] == 720
    text = words(heapscope("growth", path, "--limit", "65M"))
    assert "step 1,023" in text and "step 720" in text and "no date" not in text
    assert "no date" not in words(heapscope("growth", save(climbing()), "--limit", "1G"))


@pytest.mark.parametrize("steps", [8, 30, 64])
def test_jitter_warm_up_and_a_jump_are_steady(save, ask, steps):
    chance = random.Random(steps)
    shapes = [lambda step: chance.randrange(64) * 4 * KIB,
              lambda step: min(step, steps // 3) * MIB,
              lambda step: (step > steps * 3 // 5) * 30 * MIB,
              lambda step: step * 4 * KIB]
    for shape in shapes:
        path = save(with_resident(20 * MIB + shape(step) for step in range(steps)))
        resident = ask("growth", path)["resident"]
        assert (resident["verdict"], resident["bytes_per_step"]) == ("steady", 0)


def test_a_rise_that_stops_late_is_undecided(save, ask, heapscope):
    path = save(with_resident((20 + 5 * min(step, 20)) * MIB for step in range(30)))
    assert ask("growth", path)["resident"]["verdict"] == "undecided"
    assert "but the resident size may be growing" in words(heapscope("growth", path))
    heapscope("check", path, "--max-resident-growth", "1M", status=2)
    heapscope("check", path, "--max-resident-growth", "5M")


def test_a_resident_size_that_has_levelled_off_says_from_where(save, heapscope):
    path = save(with_resident((20 + 10 * min(step, 6)) * MIB for step in range(20)))
    assert ("ends at 80.0 MiB, up from 20.0 MiB after a warm-up or a jump in the allocator's share"
            in words(heapscope("growth", path)))


def test_a_large_rise_that_slows_but_goes_on_is_growing(save, ask):
    sizes = (38, 50, 58, 72, 88, 90, 90, 96, 99, 99, 104, 104, 110, 113)
    path = save(with_resident(size * MIB for size in sizes))
    assert ask("growth", path)["resident"]["verdict"] == "growing"


def test_sparse_and_noisy_measurements_give_the_rate(save, ask):
    chance = random.Random(1)
    measured = {*range(65), *(int(64 * 1.1 ** power) for power in range(40))}
    path = save(with_resident(
        20 * MIB + step * 8 * KIB + chance.randrange(64) * 4 * KIB if step in measured else None
        for step in range(2000)))
    resident = ask("growth", path)["resident"]
    assert resident["verdict"] == "growing"
    assert resident["bytes_per_step"] == pytest.approx(8 * KIB, rel=0.05)
    assert ask("growth", path, "--from", "step:1700")["resident"]["verdict"] == "undecided"


def test_no_command_says_just_steady(save, ask, heapscope):
    path = save(climbing())
    result = ask("growth", path)
    assert (result["verdict"], result["resident"]["verdict"]) == ("steady", "growing")
    for command in (["growth"], ["report"], ["check", "--max-growth", "0"]):
        text = words(heapscope(*command, path))
        assert "the resident size grows by about 1.00 MiB a step, from 20.0 MiB to 49.0 MiB" in text
        assert "the allocator's share or other memory" in text and "--inspect=yes" in text


def test_a_worker_whose_resident_size_climbs_leads(save, heapscope, ask, tmp_path):
    save(with_resident([20 * MIB] * 40, pid=1), "heapscope.1.hsp")
    save(climbing(pid=2), "heapscope.2.hsp")
    assert "pid 2" in words(heapscope("growth", tmp_path)).split("pid 1")[0]
    result = ask("growth", tmp_path)
    assert result["resident"]["bytes_per_step"] == pytest.approx(MIB)
    assert [each["resident"]["verdict"] for each in result["processes"]] == ["steady", "growing"]


def test_files_are_told_from_anonymous_memory(save, ask):
    run = Run()
    for step in range(20):
        run.step((20 + step) * MIB, files=(2 + step) * MIB)
    assert ask("growth", save(run))["resident"]["part"] == "files"


def inspected(part, at):
    """The resident size gains 1 MiB a step, in one large block or in free memory that is pinned."""
    run = Run()
    block = run.site("make_grid sim.c:40", "main sim.c:93")
    run.allocate(block, 100 * MIB if part == "heap" else MIB)
    for step in range(20):
        run.step((4 + step) * MIB)
        if step in at and part == "heap":
            run.inspection({run.table: [MIB, 1, MIB, 0], block: [100 * MIB, 1, step * MIB, 0]},
                           heap=(1 + step) * MIB, allocator=MIB, files=2 * MIB, profiler=9 * MIB)
        elif step in at:
            run.inspection({run.table: [MIB, 1, MIB, 0], block: [MIB, 1, MIB, step * MIB]},
                           heap=2 * MIB, allocator=step * MIB, files=2 * MIB, profiler=step * MIB,
                           pinned=step * MIB)
    return run


@pytest.mark.parametrize("part, field", [("heap", "resident_bytes"), ("allocator", "pinned_bytes")])
def test_inspections_name_the_part_and_the_line(save, ask, heapscope, part, field):
    path = save(inspected(part, at=(4, 8, 16)))
    resident = ask("growth", path)["resident"]
    [site] = resident["sites"]
    assert (resident["part"], site["line"], site["gained_" + field]) == (part, 40, 8 * MIB)
    text = words(heapscope("growth", path))
    assert f"Between two inspections: {part} +8.00 MiB" in text and "make_grid (sim.c:40)" in text
    assert ("(0 B that can be given back, +8.00 MiB pinned)" in text) == (part == "allocator")

    path = save(inspected(part, at=(16,)))
    resident = ask("growth", path)["resident"]
    [site] = resident["sites"]
    assert (resident["part"], site["line"], site[field]) == (part, 40, 16 * MIB)
    assert "most likely" in words(heapscope("growth", path))


@pytest.mark.parametrize("at", [(), (16,), (4, 8, 16)])
def test_after_an_attach_a_rise_is_not_blamed_on_the_allocator(save, ask, heapscope, at):
    run = Run(attached="yes", engine="native")
    for step in range(20):
        run.step((100 + step) * MIB)
        if step in at:
            run.inspection({run.table: [MIB, 1, MIB, 0]}, allocator_name="", heap=MIB,
                           other=(97 + step) * MIB, files=2 * MIB)
    path = save(run)
    resident = ask("growth", path)["resident"]
    assert (resident["verdict"], resident["part"], resident["sites"]) == ("growing", None, [])
    text = words(heapscope("growth", path))
    assert "unknown for memory from before the attach" in text and "fragments" not in text
    assert ("anonymous memory +8.00 MiB" in text) == (len(at) > 1)


@pytest.mark.parametrize("library, size, advice", [
    ("/usr/bin/python3.11", MIB, "PYTHONMALLOC=malloc"),
    ("/usr/lib/libnode.so.108", 256 * KIB, "node --heap-prof"),
    ("/usr/lib/jvm/lib/server/libjvm.so", 4 * MIB, "jcmd"),
])
def test_a_managed_heap_gets_its_own_advice(save, ask, heapscope, library, size, advice):
    run = Run()
    chunk = in_object("", library)
    sites = [run.site(chunk, in_object(f"caller{n}", library), kind="mapping") for n in range(15)]
    for step in range(30):
        run.allocate(sites[step // 2], size)
        run.step(20 * MIB + step * size)
    path = save(run)
    assert ask("growth", path)["mapping_bytes_per_step"] == size
    assert advice in words(heapscope("growth", path))


def test_the_resident_budgets(save, heapscope, tmp_path):
    path = save(climbing())
    heapscope("check", path, "--max-resident", "49M", "--max-resident-growth", "1M")
    result = heapscope("check", path, "--max-resident", "48M", "--max-resident-growth", "1000K",
                       "--json", "--junit", "out.xml", "--markdown", "out.md", status=1)
    assert [(each["budget"], each["result"], each["measured_bytes"])
            for each in json.loads(result.stdout)["budgets"]] == [
        ("resident", "failed", 49 * MIB), ("resident-growth", "failed", pytest.approx(MIB))]
    cases = ElementTree.parse(tmp_path / "out.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in cases] == ["resident", "resident-growth"]
    assert "load_table" in cases[0][0].text and "Resident size: growing" in cases[1][0].text
    assert "| resident-growth | 1.00 MiB a step is over" in (tmp_path / "out.md").read_text()


def test_a_broken_resident_budget_names_the_line_that_pins(save, heapscope):
    result = heapscope("check", save(inspected("allocator", at=(16,))), "--max-resident", "10M",
                       status=1)
    assert "at the highest inspection: 17.0 MiB make_grid (sim.c:40)" in words(result)


def test_a_resident_budget_within_the_slack_does_not_pass(save, heapscope):
    run = Run()
    run.step(20 * MIB, resident_peak_bytes=30 * MIB, resident_peak_slack_bytes=MIB)
    path = save(run)
    heapscope("check", path, "--max-resident", "29M", status=1)
    assert "1.00 MiB higher" in heapscope("check", path, "--max-resident", "30M", status=2).stderr
    heapscope("check", path, "--max-resident", "31M")
    assert "too few" in heapscope("check", path, "--max-resident-growth", "1G", status=2).stderr


@pytest.mark.parametrize("sizes", [
    [20] * 28 + [50, 80],
    [100 + 20 * (step // 10) for step in range(25)] + [160],
    [40 + step + 30 * (step * 7 % 3) for step in range(12)],
], ids=["late", "stairs", "swings"])
def test_a_resident_gate_does_not_pass_what_it_cannot_rule_out(save, heapscope, sizes):
    path = save(with_resident(size * MIB for size in sizes))
    result = heapscope("check", path, "--max-resident-growth", "10K", status=None)
    assert result.returncode in (1, 2)
    heapscope("check", path, "--max-resident-growth", "1G")


def test_a_resident_baseline_allows_for_its_slack_and_for_jitter(save, heapscope):
    def run_with(peak):
        run = Run()
        run.step(peak, resident_peak_slack_bytes=MIB)
        return run

    options = ("--baseline", save(run_with(2 * MIB), "old.hsp"), "--baseline-of", "resident")
    heapscope("check", save(run_with(2 * MIB + 200 * KIB)), *options)
    heapscope("check", save(run_with(4 * MIB)), *options, status=1)


def test_diff_follows_mappings_past_the_heaps_last_snapshot(save, heapscope):
    run = Run()
    site = run.mapping()
    run.snapshot(kind=AUTOMATIC, program_resident_bytes=MIB)
    run.allocate(site, 100 * MIB)
    run.snapshot(kind=CHECKPOINT, flags=SAMPLE, program_resident_bytes=101 * MIB)
    text = words(heapscope("diff", save(run)))
    assert "live bytes: +100 MiB" in text and "Resident: +100 MiB" in text


def test_a_baseline_of_the_resident_size(save, heapscope):
    old, new = save(with_resident([40 * MIB]), "old.hsp"), save(climbing())
    options = ("--baseline", old, "--baseline-of", "resident")
    assert "a resident size of 49.0 MiB is over" in words(
        heapscope("check", new, *options, status=1))
    heapscope("check", new, *options, "--tolerance", "25%")


def test_without_resident_sizes_nothing_is_told_and_no_gate_passes(save, ask, heapscope):
    blind, seeing = save(with_resident([None] * 10), "blind.hsp"), save(climbing())
    resident = ask("growth", blind)["resident"]
    assert {resident[key] for key in ("verdict", "bytes_per_step", "bytes_per_time")} == {None}
    assert "could not read /proc" in words(heapscope("growth", blind))
    for arguments in ((blind, "--max-resident", "1G"), (blind, "--max-resident-growth", "1G"),
                      (blind, "--baseline", seeing, "--baseline-of", "resident"),
                      (seeing, "--baseline", blind, "--baseline-of", "resident")):
        assert "has no resident size" in heapscope("check", *arguments, status=2).stderr
    assert "cannot divide" in heapscope("check", seeing, "--thread", 1, "--max-resident", "1G",
                                        status=2).stderr


def test_watch_shows_mappings_and_the_resident_size(save, heapscope):
    line = heapscope("watch", save(forgetful(steps=32))).stdout
    assert "growing [mapping] map_buffer +2.00 MiB" in line
    assert "resident 21.9 MiB (+1.94 MiB in " in line and "mappings 2.00 MiB (+2.00 MiB" in line


@pytest.fixture
def recorded(heapscope, program, host, ask):
    def record(scenario, *options):
        heapscope("run", *host, *options, program("growth_outside_heap", "-pthread"), scenario)
        return ask("growth")

    return record


@pytest.mark.parametrize("scenario, kind, function, rate", [
    ("forgets_munmap", "mapping", "map_buffer", 256 * KIB),
    ("forgets_join", "stack", "start_job", MIB),
    ("forgets_cxx_join", "stack", "start_cxx_job", None),
])
def test_a_real_leak_outside_the_heap(recorded, heapscope, scenario, kind, function, rate):
    cause = recorded(scenario)["causes"][0]
    assert cause["kind"] == kind and function in cause["function"]
    assert cause["blocks_per_step"] == 1
    assert rate is None or cause["bytes_per_step"] == pytest.approx(rate, abs=4 * KIB)
    heapscope("check", "--max-growth", "64K", status=1)


@pytest.mark.parametrize("scenario", ["unmaps", "reserves", "joins"])
def test_a_real_healthy_program(recorded, heapscope, scenario):
    result = recorded(scenario)
    assert (result["verdict"], result["causes"]) == ("steady", [])
    heapscope("check", "--max-growth", 0, "--max-resident-growth", 0, "--max-resident", "1G")


def test_a_real_block_that_is_touched_more_and_more(recorded):
    result = recorded("touches_more", "--inspect=yes")
    resident = result["resident"]
    assert (result["verdict"], resident["verdict"]) == ("steady", "growing")
    assert resident["bytes_per_step"] == pytest.approx(512 * KIB, rel=0.2)
    assert resident["part"] == "heap" and "touches_more" in resident["sites"][0]["function"]


def test_real_python_grows_in_its_arenas(heapscope, ask):
    if not built_with("NATIVE"):
        pytest.skip("built without native mode")
    script = ("import ctypes\n"
              f"snapshot = ctypes.CDLL({str(CLIENT_LIBRARY)!r}).heapscope_take_snapshot\n"
              "chain = None\n"
              "for step in range(40):\n"
              "    for number in range(10_000):\n"
              "        chain = (chain, number + 0.5)\n"
              "    snapshot()\n")
    heapscope("run", "--native", sys.executable, "-c", script, env={"PYTHONMALLOC": "pymalloc"})
    result = ask("growth")
    assert (result["verdict"], result["causes"][0]["kind"]) == ("growing", "mapping")
    text = words(heapscope("growth"))
    assert "in CPython's arenas" in text and "PYTHONMALLOC=malloc" in text
