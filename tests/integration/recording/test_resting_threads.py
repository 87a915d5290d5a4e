"""An inspection brings all threads to rest, sees what they hold, and leaves no trace.

The program fails if one of its system calls or signals comes out differently.
"""

from subprocess import PIPE

import harness
import profile_reader
import pytest
from hosts import native_only, needs_root

pytestmark = pytest.mark.skipif(harness.machine() != "x86_64", reason="ptrace is for amd64")

ROUNDS = 20


@pytest.fixture
def threads(program):
    return program("resting_threads", "-pthread")


@pytest.fixture
def options(host):
    """Otherwise a spinning thread can starve the others under Valgrind."""
    return () if host else ("--fair-sched=yes",)


@pytest.fixture
def scans(record, threads, options):
    """scans("scenario") gives what each inspection of the first process has found."""
    return lambda *words: holders_of(record(*options, threads, *words).profiles[0])


def holders_of(profile):
    return [found.holders for found in profile.inspections]


def kept_blocks(holders):
    """How many blocks `take_kept` has. None of them may look lost."""
    holdings = holders.of("take_kept")
    assert not [x for x in holdings if x.root.kind in ("lost", "cycle")]
    return sum(x.blocks for x in holdings)


def left_asleep(holders):
    return holders.unseen["threads_without_registers"]


def test_sleepers_see_no_error_short_count_or_signal(scans, host):
    found = scans("sleepers")
    assert [x.problem for x in found] == [""] * 3
    # Three have a long timeout.
    assert [left_asleep(x) for x in found] == [3 if host else 0] * 3


@native_only
def test_a_timeout_ends_among_endless_inspections(scans):
    assert {x.problem for x in scans("endless_inspections")} == {""}


@native_only
def test_a_sleeper_that_wakes_during_the_scan_is_stopped_for_another(scans):
    assert [kept_blocks(x) for x in scans("light_sleeper")] == [200_000] * 3


@native_only
def test_transfers_that_are_stopped_halfway_are_whole(scans):
    assert [x.problem for x in scans("streams")] == [""] * ROUNDS


def test_every_signal_arrives_once_with_its_value(scans):
    assert {kept_blocks(x) for x in scans("queued_signals")} <= {0, 1, 2}


@pytest.mark.parametrize("scenario",
                         ["blocked_signals", "thread_churn", "forking_threads", "ended_main"])
def test_nothing_looks_lost_among_busy_threads(scans, scenario):
    assert len([kept_blocks(x) for x in scans(scenario)]) == ROUNDS


@native_only
def test_no_thread_stops_with_a_lock_of_the_profilers(scans):
    assert [x.problem for x in scans("mapping_storm")] == [""] * ROUNDS


@native_only
@pytest.mark.parametrize("library", ["c", "jemalloc", "tcmalloc_minimal"])
def test_a_block_that_is_being_resized_keeps_what_it_points_to(record, program, library):
    built = program("resting_threads", "-pthread", f"-Wl,--no-as-needed,-l{library}")
    counts = [kept_blocks(x) for x in holders_of(record(built, "realloc_storm").profile)]
    assert counts == [300] * ROUNDS


def test_a_forked_child_has_only_its_own_threads(record, threads, options):
    parent, child = map(holders_of, record(*options, threads, "forked_child").profiles)
    assert [x.problem for x in parent + child] == [""] * 3
    assert [left_asleep(x) for x in child] == [0, 0]


@native_only
def test_the_parent_hears_of_a_stop_that_comes_during_a_scan(record, threads):
    found = holders_of(record(threads, "job_control").profiles[1])
    assert "" in {x.problem for x in found}


def test_registers_locals_and_thread_locals_of_other_threads_hold_blocks(scans):
    (found,) = scans("held_in_registers")
    assert kept_blocks(found) == 4
    roots = {x.root.name: x.root for x in found.of("take_kept")}
    assert roots["sleepers_block"].place.function == "hold_asleep"
    assert roots["sleepers_block"].thread_name == "the\\sleeper"
    assert roots["sleepers_own"].kind == "thread-local"


def check_without_ptrace(among_sleepers, among_spinners):
    assert (kept_blocks(among_sleepers), left_asleep(among_sleepers)) == (2, 1)
    assert "sleepers_own" in {x.root.name for x in among_sleepers.of("take_kept")}
    assert among_spinners.problem == "a thread keeps running, and ptrace is not allowed to stop it"


@native_only
def test_a_programs_own_sandbox_is_not_provoked(scans):
    check_without_ptrace(*scans("sandboxed", "kill"))


@native_only
@pytest.mark.parametrize("action", ["allow", "fail", "kill"])
def test_a_containers_filter_is_tried_safely(threads, host_command, run, tmp_path, action):
    run([threads, "launch_filtered", action, *host_command(threads, "sleeper_then_spinner")])
    (path,) = tmp_path.glob("*.hsp")
    found = holders_of(profile_reader.read(path))
    if action == "allow":
        assert [(x.problem, left_asleep(x)) for x in found] == [("", 0)] * 2
    else:
        check_without_ptrace(*found)


@needs_root
@native_only
def test_a_worker_that_has_changed_its_user_says_so(commanded_server, heapscope, tmp_path):
    server = commanded_server()
    server.send("bn")
    heapscope("ctl", server.pid, "inspect")
    (found,) = holders_of(profile_reader.read(next(tmp_path.glob("*.hsp"))))
    assert found.problem == "it may not trace its own threads, as after a change of user"


def test_ctl_inspects_a_busy_process(threads, host, options, background, heapscope, tmp_path):
    command = harness.heapscope_command("run", *host, *options, threads, "busy_server")
    server = background(command, stdin=PIPE, stdout=PIPE)
    pid = server.stdout.readline().strip()
    for _ in range(5):
        heapscope("ctl", pid, "inspect")
    server.stdin.close()
    assert server.wait() == 0
    found = holders_of(profile_reader.read(next(tmp_path.glob("*.hsp"))))
    assert len(found) == 5
    assert min(map(kept_blocks, found)) >= 101
    # The profiler's own thread holds nothing.
    assert "heapscope" not in {root.thread_name for x in found for root in x.roots}
