"""Mappings, threads' stacks and the resident size in `top`, `diff`, `report` and the exports."""

import contextlib
import csv
import gzip
import sqlite3

import pytest
from harness import words
from profile_writer import ProfileWriter
from resident_sample import GIB, KIB, MIB, leaky, measured, touched


def flat(table):
    return {row["function"]: row["flat_bytes"] for row in table["rows"] if row["flat_bytes"]}


@pytest.fixture
def sim(tmp_path):
    return leaky().save(tmp_path / "sim.hsp")


@pytest.fixture
def only_heap(tmp_path):
    return leaky(outside=False).save(tmp_path / "heap.hsp")


def test_top_shows_a_leak_that_came_after_the_peak_of_the_heap(heapscope, ask, sim, only_heap):
    top, bare = ask("top", sim), ask("top", only_heap)
    assert (top["rows"], top["total_bytes"]) == (bare["rows"], 9000)
    assert flat(top["mappings"]) == {"map_buffer": 9 * MIB}
    assert flat(top["thread_stacks"]) == {"spawn": 72 * MIB}
    assert top["mappings"]["unrecorded_bytes"] == 64 * KIB
    assert (top["reserved_bytes"], top["program_resident_bytes"]) == (8 * GIB, 12 * MIB)
    assert bare["mappings"] is bare["reserved_bytes"] is bare["program_resident_bytes"] is None
    text = words(heapscope("top", sim, "--by=stack"))
    assert ("Mappings, outside the heap: live bytes at their highest saved state in sim (pid 100): "
            "9.00 MiB") in text
    assert "map_buffer (sim.c:12) from advance (sim.c:20)" in text
    assert "takes no memory: 8.00 GiB" in text and "early" not in text


def test_top_at_a_snapshot_and_for_one_kind(heapscope, ask, sim, only_heap):
    assert flat(ask("top", sim, "--at=2")["mappings"]) == {"map_buffer": 2 * MIB}
    stacks = ask("top", sim, "--kind=stack")
    assert (stacks["kind"], flat(stacks)) == ("stack", {"spawn": 72 * MIB})
    assert ask("top", sim, "--kind=mapping", "--function=advance")["callees"][0]["cum"] == 9 * MIB
    assert "--mappings=yes" in heapscope("top", only_heap, "--kind=mapping", status=2).stderr


def test_processes_add_up_unless_one_cannot_tell(ask, tmp_path):
    for pid in 100, 101:
        leaky(pid=pid).save(tmp_path / f"heapscope.{pid}.hsp")
    assert flat(ask("top")["mappings"]) == {"map_buffer": 18 * MIB}
    leaky(outside=False, pid=102).save(tmp_path / "heapscope.102.hsp")
    assert ask("top")["mappings"] is None


def test_diff_shows_what_changed_beside_the_heap(heapscope, ask, sim):
    diff = ask("diff", sim)
    assert (diff["rows"], diff["total_bytes"]) == ([], 0)
    assert flat(diff["mappings"]) == {"map_buffer": 9 * MIB}
    assert (diff["thread_stacks"]["from_bytes"], diff["thread_stacks"]["to_bytes"]) == (0, 72 * MIB)
    text = words(heapscope("diff", sim))
    assert "Nothing changed" not in text and "The heap did not change" in text
    assert "+8.00 MiB, from 4.00 MiB to 12.0 MiB at the nearest measured states" in text
    assert "Reserved: +8.00 GiB" in text
    assert "Nothing changed" in heapscope("diff", sim, sim).stdout


def test_diff_where_only_the_resident_size_changed(heapscope, ask, tmp_path):
    writer = ProfileWriter()
    writer.allocate(writer.site("table a.c:1"), GIB)
    for size in 5, 25:
        writer.snapshot("step", **measured(size * MIB))
    writer.save(tmp_path / "a.hsp")
    assert ask("diff")["program_resident_bytes"] == 20 * MIB
    text = words(heapscope("diff"))
    assert "Resident: +20.0 MiB, from 5.00 MiB to 25.0 MiB," in text
    assert "Nothing changed" not in text


def test_diff_of_two_runs_compares_the_peak_of_each_kind(ask, sim, only_heap, tmp_path):
    diff = ask("diff", sim, leaky(leak=2 * MIB).save(tmp_path / "new.hsp"))
    assert flat(diff["mappings"]) == {"map_buffer": 9 * MIB}
    assert (diff["thread_stacks"]["rows"], diff["program_resident_bytes"]) == ([], 8 * MIB)
    assert ask("diff", only_heap, sim)["mappings"] is None


def test_report(heapscope, ask, sim, only_heap):
    report, bare = ask("report", sim), ask("report", only_heap)
    assert report["stacks"] == bare["stacks"] and bare["mappings"] is None
    assert report["processes"][0]["threads"] == bare["processes"][0]["threads"]
    assert [(row["kind"], row["function"], row["flat_bytes"])
            for row in report["mappings"] + report["thread_stacks"]] == [
        ("mapping", "map_buffer", 9 * MIB), ("stack", "spawn", 72 * MIB)]
    text = words(heapscope("report", sim))
    assert "9.00 MiB of mappings and 72.0 MiB of threads' stacks beside the heap" in text
    assert "Mappings, outside the heap, at their highest saved state" in text


def test_report_is_not_just_steady_while_the_resident_size_climbs(heapscope, tmp_path):
    text = words(heapscope("report", touched().save(tmp_path / "sim.hsp")))
    assert "but the resident size grows by about 1.00 MiB a step" in text


def test_the_resident_line_leaves_the_graph_of_the_heap_alone(heapscope, sim, only_heap):
    def graphs(path):
        return [part for part in heapscope("report", path).stdout.split("\n\n") if "0 ++" in part]

    heap, resident = graphs(sim)
    assert [heap] == graphs(only_heap)
    assert resident.startswith("Resident size, without the profiler: from 4.00 MiB to 12.0 MiB")
    starts = [line.index("*") for line in resident.splitlines() if "*" in line]
    assert len(starts) == 5 and starts == sorted(starts, reverse=True)


@pytest.mark.parametrize("name", ["massif", "folded", "callgrind"])
def test_exports_of_the_heap_are_as_without_them(heapscope, sim, only_heap, name):
    with_them, without = (heapscope("export", "-f", name, path).stdout for path in (sim, only_heap))
    assert with_them == without and "build_mesh" in without


def test_exports_of_another_kind_are_marked(heapscope, sim):
    def export(name, **options):
        return heapscope("export", "-f", name, "--kind=mapping", sim, **options).stdout

    assert export("folded") == f"[mapping];main;advance;map_buffer {9 * MIB}\n"
    assert "Mappings, outside the heap: live bytes" in export("callgrind")
    assert b"mapping_inuse_space" in gzip.decompress(export("pprof", text=False))
    row = next(csv.DictReader(export("csv").splitlines()))
    assert (row["function"], row["kind"], int(row["flat_bytes"])) == (
        "map_buffer", "mapping", 9 * MIB)
    assert "--kind" in heapscope("export", "-f", "massif", "--kind=stack", sim, status=2).stderr


def test_the_timeline_has_them_in_its_last_columns(heapscope, sim):
    rows = list(csv.DictReader(heapscope("export", "-f", "csv", sim).stdout.splitlines()))
    assert list(rows[-2].items())[-5:] == [
        ("series", "step"), ("mapping_bytes", str(8 * MIB)), ("thread_stack_bytes", str(64 * MIB)),
        ("reserved_bytes", str(8 * GIB)), ("program_resident_bytes", str(12 * MIB))]
    assert (rows[-1]["bytes"], rows[-1]["program_resident_bytes"]) == ("4000", "")


def test_sqlite_has_them_in_tables_of_their_own(heapscope, sim, tmp_path):
    heapscope("export", "-f", "sqlite", "-o", "heap.db", sim)
    with contextlib.closing(sqlite3.connect(tmp_path / "heap.db")) as database:
        def query(text):
            return database.execute(text).fetchall()

        assert query("SELECT count(*) FROM sites") == [(1,)]
        assert query("SELECT max(bytes) FROM site_history") == [(9000,)]
        assert query("SELECT kind, function, bytes FROM mapping_usage WHERE step = 3") == [
            ("mapping", "map_buffer", 3 * MIB), ("stack", "spawn", 24 * MIB)]
        assert query("PRAGMA foreign_key_check") == []


def test_a_real_program_that_forgets_mappings_and_threads(heapscope, ask, program, host):
    heapscope("run", *host, program("sparse_heap", "-pthread"), "forget")
    top, diff = ask("top", "--by=cause"), ask("diff", "--by=cause")
    assert top["total_bytes"] < MIB
    assert flat(top["mappings"])["forget_mapping"] == 10 * MIB
    assert flat(diff["mappings"]) == {"forget_mapping": 9 * MIB}
    assert [(row["function"], row["flat_blocks"]) for row in diff["thread_stacks"]["rows"]] == [
        ("forget_thread", 9)]
    assert diff["program_resident_bytes"] > 8 * MIB
