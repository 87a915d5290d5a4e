"""Mappings and threads' stacks are recorded beside the heap."""

import pytest
from hosts import native_only, valgrind_only

UNIT = 64 << 10


@pytest.fixture
def calls(program):
    return program("mapping_calls", "-pthread")


def by_name(profile):
    return {state.name: state for state in profile.requested}


@pytest.mark.parametrize("options", [(), ("--fast-paths=no",)])
def test_partial_and_overlapping_ranges(record, calls, options):
    states = by_name(record(*options, calls, "ranges").profile)
    in_units = {
        "whole pages": {"map_first": 10},
        "hole": {"map_first": 9},
        "overlap": {"map_first": 7, "map_over": 3},
        "read only": {"map_first": 7, "map_over": 3},
        "guard": {"map_first": 6, "map_over": 3},
        "failures": {"map_first": 6, "map_over": 3},
        "shared": {"map_first": 5, "map_over": 3},
        "reserved": {},
        "committed": {"commit": 4},
        "grown": {"resize": 50},
        "shrunk": {"resize": 20},
    }
    for name, units in in_units.items():
        assert states[name].mapped() == {key: UNIT * value for key, value in units.items()}, name
    assert states["hole"].mapped(counter="blocks") == {"map_first": 2}
    assert states["break raised"].mapped() == {"move_break": 5000}
    assert states["break lowered"].mapped() == {"move_break": 3000}
    reserved = [states[name].gauges["reserved"] for name in ("guard", "reserved", "committed")]
    assert reserved == [UNIT, 1000 * UNIT, 996 * UNIT]
    assert all(state.total() == 0 for state in states.values())


@pytest.mark.parametrize("seed", [1, 2])
def test_random_calls_agree_with_the_programs_own_model(record, calls, seed):
    recording = record(calls, "random_calls", seed)
    assert [f"{sum(state.mapped().values())} {state.gauges['reserved']}"
            for state in recording.profile.requested] == recording.stdout.splitlines()


def test_threads_that_reuse_each_others_addresses(record, calls):
    (joined,) = record(calls, "racing_threads").profile.requested
    assert joined.mapped() == {"map_first": 4 * 200 * UNIT}


@native_only
@pytest.mark.parametrize("library", ["c", "jemalloc", "tcmalloc_minimal", "mimalloc"])
def test_an_allocators_own_mappings_are_not_counted(record, program, library):
    built = program("mapping_calls", "-pthread", f"-Wl,--no-as-needed,-l{library}")
    (state,) = record(built, "large_blocks").profile.requested
    assert (state.by_function()["large_blocks"], state.mapped()) == (100 << 20, {})


@valgrind_only
def test_nor_is_the_arena_of_declared_blocks(record, calls):
    profile = record(calls, "own_allocator").profile
    assert (profile.requested[0].total(), profile.requested[0].mapped()) == (1000, {})
    assert profile.inspections[0].use_of("own_allocator")["resident"] == 1000


def test_what_is_mapped_while_recording_is_off_has_no_stack(record, calls):
    states = by_name(record("--record-from-start=no", calls, "before_start").profile)
    assert states["started"].mapped() == {"unrecorded": 3 * UNIT}
    assert states["replaced"].mapped() == {"unrecorded": 2 * UNIT, "map_over": UNIT}


def test_a_child_inherits_mappings(record, calls):
    parent, child = record(calls, "forks").profiles
    forked, replaced = child.requested
    assert (forked.mapped(), forked.mapped(inherited=True)) == ({}, {"map_first": 3 * UNIT})
    assert replaced.mapped() == {"map_over": UNIT}
    assert replaced.mapped(inherited=True) == {"map_first": 2 * UNIT}
    assert parent.final.mapped() == {"map_first": 3 * UNIT}


def test_a_stack_counts_until_its_thread_is_let_go(record, calls, host):
    states = by_name(record(calls, "thread_lives").profile)
    stacks = {name: sum(state.mapped("stack").values()) for name, state in states.items()}
    assert stacks["supplied"] == 0
    # The tool sees that the C library keeps up to 40 MiB of stacks for later threads.
    assert stacks["let go"] <= (0 if host else 40 << 20)
    assert stacks["forgotten"] - stacks["let go"] == 10 * 256 * UNIT
    assert states["forgotten"].mapped("stack")["start_thread"] >= 10 * 256 * UNIT
    assert states["forgotten"].mapped() == {}
    assert {site.stack[0].function for site in states["forgotten"].mappings} == {
        "start_thread", "thread_lives"}


@native_only
def test_a_joined_stack_goes_with_its_guards(record, calls):
    assert record(calls, "guarded_stack").profile.final.mapped("stack") == {}


@native_only
@pytest.mark.parametrize("work", ["mmap", "malloc"])
def test_mapping_while_a_signal_holds_another_thread(record, calls, work):
    profile = record(calls, "stopped_thread", work).profile
    assert (profile.end, profile.final.mapped()) == ("exit", {})


@native_only
def test_a_handler_that_interrupts_the_profiler_can_unmap(record, calls):
    final = record(calls, "unmapping_handler").profile.final
    assert final.mapped(counter="allocated_bytes") == {"map_first": 500 * UNIT}
    assert final.mapped() == {}


@native_only
def test_a_program_whose_own_malloc_maps_under_a_lock(record, program):
    profile = record(program("mapping_allocator", "-pthread")).profile
    assert (profile.end, profile.final.mapped("stack")) == ("exit", {})
    assert profile.final.mapped(counter="allocated_blocks")["churn"] > 300


@native_only
def test_a_daemon_with_jemalloc_is_inspected_at_its_end(record, program):
    built = program("mapping_calls", "-pthread", "-Wl,--no-as-needed,-ljemalloc")
    parent, daemon = record("--inspect=yes", built, "becomes_daemon").profiles
    assert (parent.end, [found.reason for found in daemon.inspections]) == ("exit", ["exit"])


def test_a_short_lived_child_has_its_own_unrecorded_mappings(record, calls):
    child = record("--record-from-start=no", calls, "brief_child").profiles[1]
    assert child.final.mapped() == {"unrecorded": 2 * UNIT}


def test_no_wrapper_shows_in_a_stack(record, calls):
    profile = record(calls, "thread_lives").profile
    assert profile.addresses and not any("native" in path for path, _ in profile.addresses
                                         if "libheapscope" in path)


@pytest.mark.parametrize("scenario", ["ranges", "racing_threads"])
def test_the_heap_and_the_massif_file_are_as_without_mappings(record, calls, tmp_path, scenario):
    def heap_of(choice):
        recording = record(f"--mappings={choice}", "--disable-auto-snapshots=yes", "--threshold=0",
                           "--time-unit=B", calls, scenario)
        profile = recording.profile
        (massif,) = tmp_path.glob("heapscope.out.*")
        trees = [line for line in massif.read_text().splitlines() if line.lstrip().startswith("n")]
        for path in (massif, profile.path):
            path.unlink()
        assert bool(profile.final.mappings) == (profile.keys.get("mappings") == "yes")
        assert bool(profile.final.mappings) == (choice == "yes")
        return [state.by_function() for state in profile.requested], trees

    assert heap_of("yes") == heap_of("no")


def test_samples_follow_mappings_where_the_heap_is_quiet(record, calls):
    samples = [state for state in record(calls, "quiet_heap").profile.states if state.is_sample]
    sizes = [state.mapped().get("map_first", 0) for state in samples]
    assert len(samples) >= 5 and sizes == sorted(sizes) and sizes[-1] > 2 * sizes[0]


def test_thinning_keeps_mappings_and_inspections(record, calls):
    profile = record("--max-profile-size=16K", "--snapshot-every=1ms", calls, "long_life").profile
    assert profile.revision > 0
    assert profile.final.mapped() == {"map_first": 3000 * UNIT}
    for found, count in zip(profile.inspections, (1000, 2000, 3000), strict=True):
        assert found.state.mapped() == {"map_first": count * UNIT}
        assert found.use_of("map_first", "mapping")["bytes"] == count * UNIT
