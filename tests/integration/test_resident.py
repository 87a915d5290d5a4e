"""`heapscope resident`, and the same as a section of `report`."""

import re

import harness
import pytest
from harness import words
from profile_writer import CHECKPOINT, PARTS, ProfileWriter
from resident_sample import GIB, KIB, MIB, PROFILER, fragmented, leaky


@pytest.fixture
def sim(tmp_path):
    return fragmented().save(tmp_path / "sim.hsp")


def test_the_parts_add_up_at_the_last_inspection_before_the_teardown(ask, sim):
    [process] = ask("resident", sim)["processes"]
    assert (process["pid"], process["step"], process["inspection"]["index"]) == (100, 8, 1)
    assert tuple(process["parts"]) == PARTS
    assert sum(process["parts"].values()) == process["resident_bytes"]
    assert process["program_resident_bytes"] == process["resident_bytes"] - PROFILER
    assert (process["swapped_bytes"], process["reserved_bytes"]) == (5 * MIB, 8 * GIB)
    assert process["allocator"] == {
        "name": "glibc", "releasable_bytes": 90 * MIB, "pinned_bytes": 6 * MIB,
        "overhead_bytes": MIB, "rest_bytes": 3 * MIB}
    fields = "function", "line", "kind", "bytes", "resident_bytes", "pinned_bytes"
    assert [tuple(site[name] for name in fields) for site in process["sites"]] == [
        ("make_table", 5, "heap", 64 * MIB, 8 * MIB, 0),
        ("remember", 12, "heap", 3 * MIB // 2, 3 * MIB // 2, 6 * MIB),
        ("map_arena", 8, "mapping", 16 * MIB, 4 * MIB, 0),
        ("early", 2, "heap", KIB, KIB, 0)]


def test_the_text_explains_the_allocator_and_names_the_keeping_line(heapscope, sim):
    text = words(heapscope("resident", sim, "--rows=1"))
    assert "90.0 MiB is free and could be given back: `heapscope ctl PID release`" in text
    assert "malloc_trim" in text
    assert "by remember (sim.c:12), with 6.00 MiB around 1,500 blocks" in text
    assert "64.0 MiB 8.00 MiB [heap] make_table (sim.c:5) ... and 3 more lines" in text
    assert "Swapped out, and in none of the parts: 5.00 MiB" in text
    assert "takes no memory: 8.00 GiB" in text
    deep = words(heapscope("resident", sim, "--depth=1"))
    assert "[heap] remember (sim.c:12) from advance (sim.c:20)" in deep
    assert "[heap, unrecorded] early (sim.c:2)" in deep


@pytest.mark.parametrize("allocator, remark", [
    ("valgrind", "the allocator is not the program's own"),
    ("mimalloc", "cannot be broken down for mimalloc")])
def test_an_allocator_that_is_not_explained(heapscope, ask, tmp_path, allocator, remark):
    fragmented(allocator).save(tmp_path / "sim.hsp")
    [process] = ask("resident")["processes"]
    assert {site["pinned_bytes"] for site in process["sites"]} == {None}
    assert process["allocator"]["releasable_bytes"] is None
    text = words(heapscope("resident"))
    assert remark in text and "ctl PID release" not in text


@pytest.mark.parametrize("selector, index", [
    ("4", 0), ("8", 1), ("final", 2), ("inspection:0", 0), ("9ms", 0), ("1m", 2)])
def test_a_selector_takes_the_inspection_that_goes_with_it(ask, sim, selector, index):
    assert ask("resident", sim, "--at", selector)["processes"][0]["inspection"]["index"] == index


@pytest.mark.parametrize("selector", ["5", "first", "inspection:3", "inspection:x"])
def test_a_state_without_an_inspection_lists_the_choices(heapscope, sim, selector):
    error = heapscope("resident", sim, "--at", selector, status=2).stderr
    assert "choose one of 4 (step 4), 8 (step 8), inspection:2 (at exit)" in error


@pytest.mark.parametrize("reason, index", [("stop", 0), ("exit", 0), ("request", 1)])
def test_an_inspection_after_the_clean_up_counts_only_on_request(ask, tmp_path, reason, index):
    writer = ProfileWriter()
    site = writer.site("work a.c:1")
    writer.allocate(site, MIB)
    writer.snapshot("step")
    writer.inspection({site: (MIB, 1, MIB, 0)}, "step", heap=MIB)
    writer.free(site, MIB)
    writer.inspection({}, reason, allocator=MIB)
    writer.save(tmp_path / "a.hsp")
    assert ask("resident")["processes"][0]["inspection"]["index"] == index


def test_an_inspection_at_exit_is_taken_if_there_is_no_other(heapscope, tmp_path):
    writer = ProfileWriter()
    writer.inspection({}, "exit", files=MIB)
    writer.save(tmp_path / "a.hsp")
    text = words(heapscope("resident"))
    assert "profiler, at exit" in text and "may have freed what it held" in text


def test_an_inspection_far_below_the_peak_says_so(heapscope, sim):
    assert "At its peak" not in heapscope("resident", sim).stdout
    assert "At its peak the program had 109 MiB" in heapscope("resident", sim, "--at=final").stdout


def test_without_an_inspection_the_gauges_tell_what_they_can(heapscope, ask, tmp_path):
    leaky().save(tmp_path / "sim.hsp")
    [process] = ask("resident")["processes"]
    assert (process["step"], process["resident_bytes"]) == (8, 12 * MIB + PROFILER)
    assert process["parts"] == dict.fromkeys(PARTS) | {"files": 2 * MIB, "profiler": PROFILER}
    assert (process["swapped_bytes"], process["reserved_bytes"]) == (None, 8 * GIB)
    assert [(site["kind"], site["bytes"], site["resident_bytes"]) for site in process["sites"]] == [
        ("stack", 64 * MIB, None), ("mapping", 8 * MIB, None), ("mapping", 64 * KIB, None),
        ("heap", 4000, None)]
    assert "--inspect=yes" in heapscope("resident").stdout
    assert ask("resident", "--at=9")["processes"][0]["resident_bytes"] is None
    assert "not measured at" in words(heapscope("resident", "--at=9"))
    assert "no inspection" in heapscope("resident", "--at=inspection:0", status=2).stderr


def test_without_proc_it_says_what_cannot_be_told(heapscope, ask, tmp_path):
    writer = ProfileWriter(mappings="yes")
    writer.note("no-inspection", "/proc is not mounted")
    writer.snapshot(kind=CHECKPOINT)
    writer.save(tmp_path / "a.hsp")
    assert "There is no inspection: /proc is not mounted" in heapscope("resident").stdout
    [process] = ask("resident")["processes"]
    assert process["resident_bytes"] is None and set(process["parts"].values()) == {None}


def test_ignore_and_thread_narrow_the_lines_but_not_the_parts(heapscope, ask, sim):
    whole = ask("resident", sim)["processes"][0]
    ignoring = ask("resident", sim, "--ignore=make_table")["processes"][0]
    assert ignoring["sites"] == whole["sites"][1:] and ignoring["ignored_bytes"] == 64 * MIB
    assert "of which 8.00 MiB is resident" in words(
        heapscope("resident", sim, "--ignore=make_table"))
    thread = ask("resident", sim, "--thread=2")["processes"][0]
    assert [site["bytes"] for site in thread["sites"]] == [MIB // 2]
    assert ignoring["parts"] == thread["parts"] == whole["parts"]


def test_several_processes(heapscope, ask, tmp_path):
    leaky(pid=100).save(tmp_path / "heapscope.100.hsp")
    fragmented(pid=101).save(tmp_path / "heapscope.101.hsp")
    assert [process["pid"] for process in ask("resident")["processes"]] == [100, 101]
    text = heapscope("resident").stdout
    assert re.findall(r"pid (\d+)", text) == ["101", "100", "101"]
    assert "left out 1 of 2" in heapscope("resident", "--at=inspection:0").stderr


def test_names_stay_text(heapscope, tmp_path):
    fragmented("odd\x1b[2J", "keep\x1b[31m", pid=100).save(tmp_path / "heapscope.100.hsp")
    fragmented("glibc", "keep\x1b[31m", pid=101).save(tmp_path / "heapscope.101.hsp")
    for pid in 100, 101:
        text = heapscope("resident", "--pid", pid).stdout
        assert "\x1b" not in text and r"keep\x1b[31m" in text


def test_report_has_it_as_a_section(heapscope, ask, sim):
    assert ask("report", sim)["resident"] == ask("resident", sim)
    text = heapscope("report", sim).stdout
    assert heapscope("resident", sim).stdout in text
    assert "109 MiB resident at most, without the profiler's share" in text


def recorded(heapscope, ask, program, options, shape):
    heapscope("run", *options, "--inspect=yes", program("sparse_heap", "-pthread"), shape)
    [process] = ask("resident")["processes"]
    assert sum(process["parts"].values()) == process["resident_bytes"]
    return process


def test_a_block_that_is_touched_bit_by_bit(heapscope, ask, program, host):
    process = recorded(heapscope, ask, program, host, "touch")
    site = process["sites"][0]
    assert (process["step"], site["function"], site["bytes"]) == (8, "make_table", 256 * MIB)
    # A huge page at either end may be resident as a whole.
    assert 32 * MIB <= site["resident_bytes"] <= 36 * MIB


@pytest.mark.skipif(not harness.built_with("NATIVE"), reason="built without native mode")
def test_every_64th_block_keeps_the_heap_spread_out(heapscope, ask, program):
    process = recorded(heapscope, ask, program, ["--native"], "holes")
    allocator = process["allocator"]
    assert process["parts"]["heap"] < 2 * MIB
    assert allocator["pinned_bytes"] + allocator["releasable_bytes"] > 90 * MIB
    assert "pinned most by keep (sparse_heap.c:" in words(heapscope("resident"))
