"""What an inspection finds, and the resident size at snapshots."""

import json
from mmap import PAGESIZE
from subprocess import PIPE

import harness
import profile_reader
import pytest
from hosts import native_only, needs_root, valgrind_only
from pytest import approx

MIB = 1 << 20


@pytest.fixture
def pages(program):
    return program("resident_pages", "-pthread")


def check_sums(found):
    totals = found.totals
    assert sum(totals[part] for part in profile_reader.PARTS) == totals["resident"]
    assert totals["overhead"] + totals["pinned"] + totals["releasable"] <= totals["allocator"]
    in_heap = [use["resident"] for site, use in found.sites if site.kind == "heap"]
    assert sum(in_heap) == totals["heap"]
    assert all(0 <= use["resident"] <= use["bytes"] for _, use in found.sites)
    assert min(totals.values()) >= 0


def test_the_parts_add_up_to_the_kernels_figure(record, pages, host):
    recording = record(pages, "all_parts")
    first, found = recording.profile.inspections
    check_sums(found)
    totals = found.totals
    assert totals["resident"] == approx(int(recording.stdout), abs=2 * MIB)
    assert found.use_of("take_block")["bytes"] == 64 * MIB
    assert found.use_of("take_block")["resident"] == approx(16 * MIB, abs=PAGESIZE)
    assert found.use_of("take_zeros")["resident"] <= PAGESIZE
    assert found.use_of("take_mapping", "mapping")["resident"] == 8 * MIB
    assert found.use_of("all_parts", "stack")["resident"] == approx(MIB, abs=65536)
    assert totals["stacks"] == approx(MIB, abs=MIB / 4)
    # Only the tool sees a direct system call.
    assert totals["mappings"] == (8 if host else 20) * MIB
    assert totals["other"] == approx(12 * MIB if host else 0, abs=MIB / 2)
    assert totals["files"] == approx(22 * MIB, abs=2 * MIB)
    assert totals["reserved"] >= 8 << 30
    assert (found.allocator, found.is_explained) == ("glibc" if host else "valgrind", bool(host))
    # The first has touched nothing.
    assert (first.totals["heap"], first.totals["mappings"]) == (totals["heap"], totals["mappings"])


@pytest.mark.parametrize("options", [(), ("--record-from-start=no",)])
def test_the_profilers_share_is_taken_out(record, run, pages, options):
    bare = [int(line) for line in run([pages, "many_small_blocks"]).stdout.split()]
    profile = record(*options, pages, "many_small_blocks").profile
    for step, found, expected in zip(profile.requested, profile.inspections, bare, strict=True):
        check_sums(found)
        assert step.has_resident
        own = found.totals["resident"] - found.totals["profiler"]
        assert step.gauges["program_resident"] == approx(own, abs=MIB)
        assert found.totals["other"] < MIB / 2
        if found.allocator == "glibc":
            assert own == approx(expected, abs=MIB)
            assert found.totals["overhead"] == approx(found.totals["heap"] / 5, rel=0.02)
    assert found.use_of("take_block")["blocks"] == 1_000_000


@native_only
@pytest.mark.parametrize("library, name, scenario", [
    ("c", "glibc", "sparse_survivors"),
    ("c", "glibc", "sparse_survivors_in_thread"),
    ("jemalloc", "jemalloc", "sparse_survivors"),
    ("tcmalloc_minimal", "tcmalloc", "sparse_survivors"),
])
def test_the_releasable_bytes_are_what_release_gives_back(
        background, heapscope, program, host, tmp_path, library, name, scenario):
    built = program("resident_pages", "-pthread", f"-Wl,--no-as-needed,-l{library}")
    server = background(harness.heapscope_command("run", *host, built, scenario), stdin=PIPE,
                        stdout=PIPE, env={"MALLOC_CONF": "dirty_decay_ms:-1",
                                          "TCMALLOC_RELEASE_RATE": "0"})
    pid = int(server.stdout.readline())
    heapscope("ctl", pid, "release")
    reply = json.loads(heapscope("ctl", pid, "inspect", "--json").stdout)
    before, after = profile_reader.read(next(tmp_path.glob("*.hsp"))).inspections
    check_sums(before)
    assert reply["processes"][0]["resident_bytes"] == after.totals["resident"]
    assert (before.allocator, before.is_explained) == (name, True)
    assert before.totals["heap"] < 2 * MIB and before.totals["allocator"] > 90 * MIB
    assert before.totals["other"] < 4 * MIB
    released = before.totals["allocator"] - after.totals["allocator"]
    assert before.totals["releasable"] == approx(released, rel=0.05) and released > 50 * MIB
    assert after.totals["releasable"] < 2 * MIB
    assert before.use_of("take_survivor")["pinned"] == approx(before.totals["pinned"], rel=0.05)
    assert before.totals["pinned"] > 4 * MIB


@pytest.mark.parametrize("start", ["yes", "no"])
def test_a_block_that_is_touched_bit_by_bit_is_named_even_if_unrecorded(record, pages, start):
    options = ("--inspect=yes", f"--record-from-start={start}")
    profile = record(*options, pages, "touched_block").profile
    assert [(found.reason, round(found.use_of("take_block")["resident"] / MIB))
            for found in profile.inspections] == [
        ("step", 5), ("step", 9), ("step", 17), ("step", 33), ("stop", 40), ("exit", 40)]
    sizes = [state.gauges["program_resident"] for state in profile.requested]
    assert sizes[-1] - sizes[1] == approx(38 * MIB, abs=MIB)
    assert profile.end == "exit"


def test_each_series_has_its_own_steps(record, pages):
    profile = record("--inspect=yes", pages, "two_series").profile
    epochs = [found.state.gauges["epoch"] for found in profile.inspections
              if found.reason == "step"]
    assert [profile.requested[epoch - 1].name for epoch in epochs] == [
        "step_4", "solved", "step_8", "solved"]
    assert epochs == [9, 10, 17, 18]


def test_nothing_is_inspected_unless_asked_for(record, pages):
    assert record(pages, "touched_block").profile.inspections == []


def test_a_spike_between_two_snapshots_reaches_the_peak(record, pages):
    before, after = record("--disable-auto-snapshots=yes", pages, "spike").profile.requested
    assert after.gauges["program_resident"] < 10 * MIB
    highest = after.gauges["resident_peak"] + after.gauges["resident_peak_slack"]
    assert highest == approx(before.gauges["program_resident"] + 100 * MIB, abs=8 * MIB)
    assert 80 * MIB < after.gauges["resident_peak"] < 105 * MIB


def test_a_hot_loop_is_measured_at_ever_fewer_steps(record, pages):
    steps = record(pages, "hot_loop").profile.requested
    measured = [number for number, step in enumerate(steps) if step.has_resident]
    assert measured[:8] == list(range(8)) and len(measured) < 2000


def test_a_forked_child_has_what_it_shares(record, pages):
    (found,) = record(pages, "forked_child").profiles[1].inspections
    check_sums(found)
    assert found.use_of("take_block")["resident"] == 16 * MIB


@native_only
def test_inspections_among_busy_threads_and_signals(record, pages):
    inspections = record(pages, "busy_threads").profile.inspections
    assert len(inspections) >= 10
    for found in inspections:
        check_sums(found)
        assert found.use_of("take_block")["bytes"] <= 4 * MIB


def test_ctl_inspects_an_idle_server(commanded_server, heapscope, tmp_path):
    server = commanded_server()
    server.send("bb")
    assert "inspected" in heapscope("ctl", server.pid, "inspect").stdout
    (found,) = profile_reader.read(next(tmp_path.glob("*.hsp"))).inspections
    assert (found.reason, found.use_of("keep_large")["bytes"]) == ("request", 200_000)


@needs_root
def test_a_worker_that_has_dropped_its_rights(commanded_server, heapscope, tmp_path):
    server = commanded_server()
    server.send("bn")
    heapscope("ctl", server.pid, "inspect")
    check_sums(profile_reader.read(next(tmp_path.glob("*.hsp"))).inspections[0])


@needs_root
@native_only
def test_without_proc_it_says_what_it_cannot_tell(commanded_server, heapscope, tmp_path):
    worker = commanded_server().send("j")
    assert "cannot read /proc/self/smaps" in heapscope("ctl", worker, "inspect", status=2).stderr
    profile = profile_reader.read(tmp_path / f"heapscope.{worker}.hsp")
    assert (profile.notes, profile.inspections) == (["no-inspection"], [])


@valgrind_only
def test_counted_pages_cannot_be_inspected(record, pages):
    recording = record("--pages-as-heap=yes", "--inspect=yes", pages, "two_series")
    assert recording.messages.count("cannot be inspected: --pages-as-heap=yes") == 1
    assert "mappings" not in recording.profile.keys
