"""Processes that never exit: kills, bounded history, and snapshots from outside."""

import os
import subprocess
import time

import pytest

import harness
import profile_reader


@pytest.fixture
def serve(host_command, background, program):
    def start(scenario, *options):
        command = host_command(*options, program("long_run"), scenario)
        server = background(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert server.stdout.readline() == "ready\n"
        return server

    return start


def ask(server):
    server.stdin.write("x")
    server.stdin.flush()
    assert server.stdout.readline() == "done\n"


def only_profile(folder):
    (path,) = folder.glob("*.hsp")
    return profile_reader.read(path)


def test_200_kills_lose_no_snapshot(record, program, heapscope):
    recording = record("--max-profile-size=4K", program("long_run"), "kill_children")
    returned = dict(line.split() for line in recording.stdout.splitlines())
    killed = [profile for profile in recording.profiles if profile.keys["pid"] in returned]
    assert len(killed) == 200
    for profile in killed:
        totals = [state.by_function()["creep"] for state in profile.requested]
        assert totals == list(range(8, 8 * len(totals) + 1, 8)) and profile.end is None
        assert len(totals) - int(returned[profile.keys["pid"]]) in (0, 1)
    assert any(profile.was_being_thinned for profile in killed)
    assert heapscope("report", "--json").stdout.count('"complete": false') == 200


@pytest.mark.parametrize("scenario", ["serve", "compute"])
def test_state_reaches_the_file_when_the_heap_goes_quiet(serve, tmp_path, scenario):
    server = serve(scenario, "--disable-auto-snapshots=yes")
    if scenario == "serve":
        ask(server)
    harness.wait_until(lambda: only_profile(tmp_path).final.by_function() == {"creep": 8}, 20)
    assert server.poll() is None


def test_history_is_bounded_even_and_keeps_the_peak(record, program):
    options = ("--snapshot-every=1ms", "--max-profile-size=8K", "--disable-auto-snapshots=yes")
    profile = record(*options, program("long_run"), "churn_for_a_while").profile
    assert profile.path.stat().st_size <= 8192
    assert profile.peak.by_function()["churn_for_a_while"] == 1 << 24
    times = [s.gauges["wall_us"] for s in profile.of_kind("timed") if s.total("allocated_blocks")]
    quarters = [4 * (t - times[0]) // (times[-1] - times[0] + 1) for t in times]
    assert len(times) > 10 and all(quarters.count(q) >= len(times) / 10 for q in range(4))


def test_automatic_snapshots_have_the_system_sizes(record_with_tool, program):
    gauges = record_with_tool(program("founding_case")).profile.of_kind("automatic")[-1].gauges
    assert 1 << 20 < gauges["resident"] < gauges["mapped"]
    assert 1 << 20 < gauges["profiler_mapped"] < gauges["mapped"] - 1_000_000


def test_trigger_fires_once_a_touch_before_the_heap_changes(serve, tmp_path):
    trigger = tmp_path / "trigger"
    trigger.touch()
    server = serve("serve", "--dump-trigger=trigger")
    for stamp in (None, 1000, None, 2000):
        if stamp:
            os.utime(trigger, (stamp, stamp))
        ask(server)
        # Until the server is back in its read, a touch could come just after it has looked.
        time.sleep(0.2)
    server.communicate()
    assert [state.total() for state in only_profile(tmp_path).requested] == [8, 24]
    assert trigger.exists()


def test_spinning_thread_does_not_starve_the_others(record, program):
    assert record(program("long_run"), "beside_a_spinner").stdout == "done\n"
