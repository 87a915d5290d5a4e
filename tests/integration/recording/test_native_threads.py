"""Native mode's counts stay exact where threads race."""

import signal

import pytest
from hosts import native_only

pytestmark = native_only

THREADS, BLOCKS = 16, 500


@pytest.fixture(params=["--time-unit=ms", "--time-unit=B", "--fast-paths=no"])
def threads(request, record, program):
    built = program("native_threads", "-pthread")
    return lambda scenario, **options: record(request.param, built, scenario, **options).profile


def test_peak_at_a_barrier_is_exact(threads):
    profile = threads("peak_at_barrier")
    held = profile.peak.by_function()
    assert held["fill"] == BLOCKS * sum(range(20, 20 + THREADS))
    assert not held.get("race")
    assert profile.final.gauges["whole_peak"] == profile.peak.total()
    assert profile.final.by_function("allocated_blocks")["race"] == THREADS * 100_000


def test_peak_after_the_threads_have_ended_is_exact(threads):
    profile = threads("peak_after_join")
    assert profile.peak.by_function()["fill"] == BLOCKS * 1000
    assert profile.final.gauges["peak_slack"] == 0


def test_requested_snapshots_are_consistent_cuts(threads):
    snapshots = threads("cuts").requested
    assert len(snapshots) == THREADS * 50
    for snapshot in snapshots:
        blocks = snapshot.by_function("blocks")
        assert blocks["renew_token"] in (1, 2)
        assert 0 <= blocks.get("race", 0) < THREADS
        assert all(counters["blocks"] >= 0 for counters in snapshot.sites.values())


def test_snapshot_is_in_the_file_when_its_request_returns(threads):
    (last,) = threads("killed", status=-signal.SIGKILL).requested
    assert last.by_function()["fill"] == THREADS * BLOCKS * 10


def test_threads_seldom_synchronise(record, program):
    profile = record(program("native_threads", "-pthread"), "peak_at_barrier").profile
    gauges = profile.final.gauges
    assert 0 < gauges["merges"] < profile.final.total("allocated_blocks") / 20
