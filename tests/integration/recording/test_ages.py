"""The births of freed blocks, the callers of unrecorded ones, and the state at a stop."""

import resource
from collections import Counter

import pytest

STEPS_ONLY = ("--disable-auto-snapshots=yes", "--time-unit=B")
CALLERS = ("malloc calloc realloc realloc_of_null memalign posix_memalign aligned_alloc valloc "
           "reallocarray").split()


def cohort_of(birth, now):
    """By the rule of docs/format.md."""
    if birth == 0:
        return range(1)
    width = 1
    while (now - 1) // (2 * width) - (birth - 1) // (2 * width) >= 3:
        width *= 2
    first = (birth - 1) // width * width + 1
    return range(first, first + width)


def logged_deaths(log):
    """Blocks and bytes by function, epoch of death and cohort, as the program tells them."""
    deaths = Counter()
    for function, *numbers in map(str.split, log.splitlines()):
        born, died, blocks, size = map(int, numbers)
        if born != died and function != "inherited":
            deaths[function, died, cohort_of(born, died), "blocks"] += blocks
            deaths[function, died, cohort_of(born, died), "bytes"] += size
    assert len(deaths) > 400 and max(len(key[2]) for key in deaths) >= 8
    return deaths


def recorded_deaths(profile):
    """The same from the profile, by the innermost function of the program's own."""
    deaths = Counter()
    for state in profile.states:
        for site, born, blocks, size in state.deaths:
            function = next((x.function for x in site.stack if x.file.endswith("ages.c")), None)
            # The C library frees a thread's own blocks when it likes.
            if function not in (None, "replace_in_thread"):
                deaths[function, state.gauges["epoch"], born, "blocks"] += blocks
                deaths[function, state.gauges["epoch"], born, "bytes"] += size
    return deaths


@pytest.mark.parametrize("scenario, options", [
    ("heap", ()), ("heap", STEPS_ONLY), ("heap", ("--fast-paths=no",)), ("resized", ()),
    ("threads", ())])
def test_freed_blocks_have_their_births(record, program, scenario, options):
    recording = record(*options, program("ages"), scenario)
    profile = recording.profile
    assert recorded_deaths(profile) == logged_deaths(recording.stdout)
    assert [state.gauges["epoch"] for state in profile.requested] == list(range(70))
    assert profile.final.gauges["epoch"] == 70


@pytest.mark.parametrize("scenario, options", [
    ("pool", ()), ("custom", ()), ("pages", ("--pages-as-heap=yes",))])
def test_described_blocks_and_pages_have_their_births(record_with_tool, program, scenario, options):
    recording = record_with_tool(*options, program("ages"), scenario)
    assert recorded_deaths(recording.profile) == logged_deaths(recording.stdout)


def test_a_child_counts_its_own_epochs_and_blocks(record, program):
    recording = record(program("ages"), "forked")
    logs = recording.stdout.split("child\n")
    assert "inherited" in logs[1]
    assert [recorded_deaths(x) for x in recording.profiles] == [logged_deaths(x) for x in logs]


def test_thinning_loses_no_death(record, program):
    recording = record(*STEPS_ONLY, "--max-profile-size=4K", program("ages"), "pausing")
    profile = recording.profile
    assert profile.revision > 0
    assert recorded_deaths(profile) == logged_deaths(recording.stdout)


@pytest.mark.parametrize("options", [(), ("--fast-paths=no",)])
def test_unrecorded_blocks_have_their_callers(record, program, options):
    words = ("--record-from-start=no", *STEPS_ONLY, *options, program("ages"), "older_blocks")
    profile = record(*words).profile
    functions = {tag: location.function for tag, location in profile.callers.items()}
    by_epoch = [Counter() for _ in range(4)]
    for state in profile.states:
        for (tag, size), blocks in state.by_caller.items():
            by_epoch[state.gauges["epoch"]][functions.get(tag), size] += blocks
    older = {(f"by_{name}", size): 1 + number
             for number, name in enumerate(CALLERS) for size in (24, 1000, 100_000)}
    assert by_epoch[:3] == [Counter(), Counter(older), Counter({("by_malloc", 40): -2})]
    assert not any(state.deaths for state in profile.states)


@pytest.mark.parametrize("limit", ["64M", "4K"])
def test_the_last_stop_shows_what_the_last_step_did(record, program, limit):
    options = (*STEPS_ONLY, f"--max-profile-size={limit}")
    profile = record(*options, program("ages"), "stopping").profile
    last_step = max(i for i, state in enumerate(profile.states) if state.kind == "requested")
    stop = next(state for state in profile.states[last_step:] if not state.recording)
    assert (stop.kind, stop.by_function()) == ("checkpoint", {"by_malloc": 1, "by_calloc": 777})
    assert profile.final.by_function() == {"by_malloc": 1}
    assert profile.revision > 0 and len(profile.of_kind("checkpoint")) < 50


def test_stops_without_snapshots_between_them_write_one_state(record, program):
    profile = record(*STEPS_ONLY, program("ages"), "flipping").profile
    assert profile.final.by_function() == {"by_malloc": 40_000}
    # Thinning would hide how many there were. The timer may add a few.
    assert profile.revision == 0 and len(profile.states) < 50
    assert next(state for state in profile.states if not state.recording).total() == 8


def test_processor_time_is_that_of_the_process(record, program):
    def used_by_children_us():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return round(1e6 * (usage.ru_utime + usage.ru_stime))

    path = program("ages")
    before = used_by_children_us()
    recording = record(path, "working")
    most = used_by_children_us() - before
    times = [state.gauges["processor_us"] for state in recording.profile.states]
    assert times == sorted(times)
    assert 0 < times[0] < int(recording.stdout) <= times[-1] <= most
