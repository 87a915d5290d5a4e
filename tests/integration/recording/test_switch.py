"""The recording switch, requested snapshots and the function triggers."""

import re
import signal
from collections import Counter

import pytest
from hosts import needs_triggers

import harness

LOOP_ONLY = ("--record-from-start=no", "--disable-auto-snapshots=yes", "--time-unit=B")


def test_founding_case_is_a_staircase(record, program, run, heapscope, tmp_path):
    recording = record(*LOOP_ONLY, program("founding_case"))
    source = (harness.PROGRAMS / "founding_case.c").read_text().splitlines()
    line = 1 + next(number for number, text in enumerate(source) if "the creep */" in text)

    snapshots = recording.massif.snapshots
    assert [s.kind for s in snapshots] == ["detailed"] * 10
    assert [s.heap + s.extra for s in snapshots] == list(range(0, 217, 24))
    assert [s.time for s in snapshots] == list(range(0, 217, 24))
    for snapshot in snapshots[1:]:
        assert snapshot.tree.lines()[1:] == [f" {snapshot.heap} main (founding_case.c:{line})"]

    (out_file,) = tmp_path.glob("heapscope.out.*")
    for graph in (run(["ms_print", out_file]).stdout, heapscope("report").stdout):
        rows = re.findall(r"[|^]( *)[@#:_][ @#:_]*$", graph, re.MULTILINE)
        indents = [len(row) for row in rows]
        assert indents == sorted(indents, reverse=True) and len(set(indents)) >= 8


def test_founding_case_is_flat_by_default(record, program):
    heaps = [s.heap for s in record(program("founding_case")).massif.snapshots[1:-1]]
    assert len(heaps) > 20 and all(1_000_000 <= heap <= 1_000_040 for heap in heaps)


def test_switch_decides_at_allocation(record, program):
    profile = record(*LOOP_ONLY, program("switching"), "start_and_stop").profile
    assert [(s.name, s.total()) for s in profile.requested] == [("on", 200), ("off", 200), ("", 0)]
    assert [s.unrecorded for s in profile.requested] == [{1000: (1, 0)}, {30: (0, 1)}, {}]
    assert profile.switches == [True, False]


def test_realloc_follows_the_present_switch(record, program):
    profile = record(*LOOP_ONLY, program("switching"), "extend_older_array").profile
    assert [state.total() for state in profile.requested] == [1008, 0]


def test_blocks_of_the_set_up_keep_their_sizes(record, program):
    states = record(*LOOP_ONLY, program("switching"), "busy_set_up").profile.requested

    def rises(gauge):
        return [state.gauges[gauge] - states[0].gauges[gauge] for state in states[1:]]

    assert rises("unrecorded_bytes") == [sum(range(600)), 0]
    assert rises("unrecorded_blocks") == [600, 0]
    allocations, frees = 10, 9
    with_extra = sum(size + 8 + -size % 16 for size in range(600))
    assert rises("time_before_start")[0] == (allocations + frees) * with_extra
    assert states[2].unrecorded == {size: (1, 0) for size in range(600)}


def test_time_counts_from_the_first_start(record_with_tool, program):
    first = record_with_tool("--record-from-start=no", program("founding_case")).profile
    gauges = first.requested[0].gauges
    assert 0 < gauges["time"] < 100 and gauges["time_before_start"] > 10_000


def test_profile_has_the_exact_peak_and_every_snapshot(record, program):
    profile = record(*LOOP_ONLY, program("switching"), "peak_between_snapshots").profile
    assert [state.total() for state in profile.requested] == list(range(4, 4001, 4))
    assert profile.peak.by_function() == {"creep": 2804, "spike": 5000}
    assert profile.final.by_function("temporary") == {"spike": 1}
    assert profile.final.by_function("allocated_blocks") == {"creep": 1000, "spike": 1}
    assert max(state.record_bytes for state in profile.requested) <= 64


def test_massif_file_thins_requested_snapshots_evenly(record, program):
    options = ("--max-snapshots=20", "--time-unit=B")
    recording = record(*options, program("switching"), "one_large_step")
    heaps = [snapshot.heap for snapshot in recording.massif.snapshots]
    assert len(heaps) == 20 and recording.massif.peak.heap == 100_000
    steps = [heap for heap in heaps if heap != 100_000]
    assert (steps[0], steps[-1], len(steps)) == (0, 4999, 18)
    gaps = sorted(later - earlier for earlier, later in zip(steps, steps[1:]))
    assert gaps[0] > 180 and gaps[-2] < 360


def test_warns_if_recording_never_started(record, program):
    recording = record("--record-from-start=no", program("switching"), "without_macros")
    assert "never reached VALGRIND_START_MEM_RECORDING" in recording.messages
    assert recording.profile.notes == ["never-started"]
    assert recording.profile.final.total() == 0


def test_fatal_signal_finishes_both_files(record, program):
    recording = record(program("switching"), "crash", status=-signal.SIGTERM)
    assert recording.massif.peak.heap == recording.profile.final.total() == 300
    assert recording.profile.end == "signal"


@needs_triggers
def test_function_triggers(record, program):
    triggers = ("--start-at=one_st*", "--snapshot-at=one_step", "--stop-at=clean_up")
    recording = record(*triggers, program("switching"), "without_macros")
    steps = [(state.name, state.total()) for state in recording.profile.requested]
    assert steps == [("one_step", 4 * step) for step in range(6)]
    assert recording.profile.final.total() == 24 and recording.warnings == ""


@needs_triggers
def test_a_loop_at_the_entry_is_not_a_call(record, program):
    triggers = ("--snapshot-at=spin", "--snapshot-at=spin*", "--snapshot-at=recurse")
    profile = record(*triggers, program("loop_at_entry", "-O2")).profile
    assert Counter(s.name for s in profile.requested) == {"spin": 10, "spin*": 20, "recurse": 30}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@needs_triggers
def test_a_call_through_a_thunk_counts_once(record, program, level):
    profile = record("--snapshot-at=Solver::step", program("thunk", level)).profile
    assert len(profile.requested) == 10


def test_a_name_may_be_a_temporary(record, program):
    assert [state.name for state in record(program("temporary_name")).profile.requested] == ["step"]


@needs_triggers
def test_warns_of_a_trigger_that_never_matched(record, program):
    recording = record("--snapshot-at=missing", program("founding_case"))
    assert "--snapshot-at=missing never matched" in recording.messages


@needs_triggers
def test_a_name_that_matches_nothing_gets_the_nearest(record, program):
    messages = record("--snapshot-at=Solvr::step", program("thunk")).messages
    assert "Solvr::step never matched" in messages and "nearest names: Solver::step" in messages


@needs_triggers
def test_the_nearest_names_may_be_a_librarys(record, program):
    assert "nearest names: getpwnam" in record("--stop-at=getpwnma", program("thunk")).messages


@needs_triggers
def test_a_function_that_did_not_run_gets_no_other_names(record, program):
    messages = record("--snapshot-at=getpwnam", program("thunk")).messages
    assert "The program has such a function" in messages and "nearest" not in messages
