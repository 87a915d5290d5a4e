"""Cached stacks equal full unwinds."""

import re

import pytest

import harness
from hosts import native_only

pytestmark = pytest.mark.skipif("--fast-paths=no" in harness.EXTRA_TOOL_OPTIONS,
                                reason="there is no stack cache")

SHAPES = "recursion variable_frames signal_handlers long_jumps exceptions switched_stacks threads"


def assert_verified(recording, least_hits):
    pattern = r"verified \d+ stacks, (\d+) from the cache: (\d+) differed"
    counts = re.search(pattern, recording.stderr)
    assert int(counts[1]) >= least_hits and int(counts[2]) == 0, recording.stderr


@pytest.mark.parametrize("optimization", ["-O0", "-O2"])
@pytest.mark.parametrize("shape", SHAPES.split())
def test_cache_agrees_with_the_unwinder(record, program, shape, optimization):
    built = program("stack_shapes", optimization, "-pthread")
    assert_verified(record("--verify-stacks=yes", built, shape), least_hits=40)


@native_only
def test_realigned_frames_are_cached(record, program):
    built = program("stack_shapes", "-O2", "-pthread")
    assert_verified(record("--verify-stacks=yes", built, "variable_frames"), least_hits=135)


@pytest.mark.skipif(harness.machine() != "aarch64", reason="only arm64 signs return addresses")
def test_signed_return_addresses(record, program):
    stacks = []
    for protection in ("none", "standard"):
        built = program("stack_shapes", "-O2", "-pthread", f"-mbranch-protection={protection}")
        profile = record(built, "variable_frames").profiles[-1]
        stacks.append(sorted(
            ([frame.function for frame in site.stack], counters["allocated_blocks"])
            for site, counters in profile.final.sites.items() if site.stack))
    assert stacks[0] == stacks[1] and any("main" in functions for functions, _ in stacks[1])


def test_stale_frames_under_alloca_are_not_believed(record, program):
    final = record(program("stack_shapes", "-O2", "-pthread"), "variable_frames").profile.final
    callers = [
        ("sink_from_deeper" in site.stack[2].function, counters["allocated_blocks"])
        for site, counters in final.sites.items()
        if len(site.stack) > 2 and "sink_to" in site.stack[1].function
    ]
    assert sorted(callers) == [(False, 50), (True, 50)]


def test_cache_follows_dlclose(record, program, plugins):
    command = (program("corrections"), "unload_libraries", *plugins.values())
    recording = record("--verify-stacks=yes", *command)
    assert_verified(recording, least_hits=6)


def test_plain_path_gives_the_same_file(valgrind, program, tmp_path):
    bodies = []
    for setting in ("yes", "no"):
        options = (f"--fast-paths={setting}", "--time-unit=B", "--massif-out-file=out")
        valgrind(*options, program("stack_shapes", "-O2", "-pthread"), "exceptions")
        bodies.append((tmp_path / "out").read_text().split("\n", 1)[1])
    assert bodies[0] == bodies[1]
