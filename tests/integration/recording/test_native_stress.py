"""Native mode with threads that really run at once."""

import signal

import pytest
from hosts import native_only

pytestmark = native_only


def is_churn(site):
    return "churn" in site.stack[0].function


@pytest.fixture
def stress(record, program):
    def run_scenario(*words, flags=(), **options):
        built = program("stress", "-pthread", "-Wl,--no-as-needed", *flags)
        return record("--time-unit=B", built, *words, **options)

    return run_scenario


@pytest.mark.parametrize(
    "scenario, blocks",
    [("thread_exits", 200 * 5), ("foreign_frees", 400_000), ("exceptions", 16_000)],
)
def test_every_event_counts_once(stress, scenario, blocks):
    final = stress(scenario).profile.final
    churned = [c for site, c in final.sites.items() if is_churn(site)]
    assert sum(counters["allocated_blocks"] for counters in churned) == blocks
    assert not any(counters["bytes"] or counters["blocks"] for counters in churned)
    assert max(site.thread for site in final.sites) <= 5


@pytest.mark.parametrize("flags", [(), ("-ljemalloc",)], ids=["glibc", "jemalloc"])
def test_fork_amid_allocating_threads(stress, flags):
    parent, *children = stress("forks", flags=flags).profiles
    assert len(children) == 30 and parent.end == "exit"
    for child in children:
        own = [c for s, c in child.final.sites.items() if not s.inherited and is_churn(s)]
        assert [(c["allocated_bytes"], c["bytes"]) for c in own] == [(7, 0)]


def test_libraries_come_and_go_in_threads(stress, plugins):
    blocks = stress("libraries", *plugins.values()).profile.final.by_function("allocated_blocks")
    assert [blocks[name] for name in plugins] == [100, 100]


def test_fatal_signal_in_the_middle_of_an_allocation(stress):
    profile = stress("terminated", status=-signal.SIGHUP).profile
    assert (profile.end, profile.final.by_function()["terminated"] >= 12345) == ("signal", True)


def test_exit_while_threads_allocate(stress):
    assert stress("exit_amid_threads").profile.end == "exit"


def test_recording_starts_while_threads_allocate(record, program):
    built = program("stress", "-pthread", "-Wl,--no-as-needed")
    before, after = record("--record-from-start=no", built, "starts_amid_threads").profile.requested
    assert after.total() == 0 < after.total("allocated_blocks")
    for gauge in ("unrecorded_bytes", "unrecorded_blocks"):
        assert after.gauges[gauge] == before.gauges[gauge]
