"""Time in instructions advances as Massif's does."""

import re

import pytest


@pytest.fixture
def intervals(valgrind, tmp_path):
    """The instructions from each allocation to the next."""

    def measure(tool, *arguments):
        valgrind("--massif-out-file=out", *arguments, tool=tool)
        first_seen = {}
        text = (tmp_path / "out").read_text()
        for time, size in re.findall(r"time=(\d+)\nmem_heap_B=(\d+)", text):
            first_seen.setdefault(int(size), int(time))
        times = [time for size, time in first_seen.items() if size > 0]
        return [later - earlier for earlier, later in zip(times, times[1:])]

    return measure


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_count_equals_massifs_between_allocations(program, intervals, level):
    binary = program("counted_work", level, "-pthread", "-lm", "-Wl,-z,now")
    expected = intervals("massif", binary)
    assert len(expected) == 6
    assert intervals("heapscope", binary) == expected
    assert intervals("heapscope", "--optimize-code=no", binary) == expected


def test_count_includes_other_threads(program, intervals):
    binary = program("counted_work", "-O2", "-pthread", "-lm", "-Wl,-z,now")
    expected = sum(intervals("massif", binary, "thread")[6:])
    assert expected > 3_000_000
    # Whether the join has to wait depends on the scheduler.
    assert sum(intervals("heapscope", binary, "thread")[6:]) == pytest.approx(expected, abs=1000)


def test_a_large_program_is_cut_into_the_same_blocks_as_by_vex_alone(valgrind, tmp_path):
    def translate(*options):
        log = valgrind("--stats=yes", "--sanity-level=1", "--massif-out-file=out", *options,
                       "sqlite3", "-version").stderr
        [blocks] = re.findall(r"translate: .* traces, .* cond chased", log)
        return blocks, re.findall(r"time=(\d+)", (tmp_path / "out").read_text())[-1]

    assert translate() == translate("--optimize-code=no")
