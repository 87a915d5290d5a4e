"""`heapscope attach` must never harm a process, and refuses one that it cannot handle."""

import contextlib
import os
import random
import signal
import socket
import tempfile
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE

import harness
import pytest
from attaching import needs_attach, status_of, traces_in
from harness import heapscope_command, wait_until
from hosts import needs_root
from system_programs import installed

pytestmark = needs_attach

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
QUIET = ("--massif-out-file=none", "--profile-file=cycle.hsp")


def read_ready(process):
    """Unbuffered, so that `communicate` gets all that follows."""
    assert os.read(process.stdout.fileno(), 6) == b"ready\n"
    return process


@pytest.fixture
def stress(background, program):
    def start(threads, *flags):
        plugin = program("plugin", "-shared", "-fPIC")
        command = [program("attach_stress", "-O2", *flags), plugin, threads]
        return read_ready(background(command, stdin=PIPE, stdout=PIPE, stderr=PIPE))

    return start


@pytest.fixture
def sleeper(background, program):
    def start(scenario, *flags, before=(), **options):
        command = [*before, program("attach_sleepers", *flags), scenario]
        process = read_ready(background(command, **{"stdin": PIPE, "stdout": PIPE, **options}))
        wait_until(lambda: status_of(process.pid)["State"][0] in "SZ")
        return process

    return start


@pytest.fixture(scope="module")
def public_heapscope():
    """An installation that other users can read."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        harness.make("install", f"prefix={folder}")
        yield Path(folder) / "bin/heapscope"


def require_clean_end(process):
    assert process.communicate(timeout=60) == ("done\n", "") and process.returncode == 0


@pytest.mark.parametrize("threads, flags, cycles", [
    ("aalfnt", (), 200),
    ("aalfnt", ("-Wl,--no-as-needed", "-ljemalloc"), 30),
    ("aalfnt", ("-Wl,--no-as-needed", "-ltcmalloc_minimal"), 30),
    # A single thread has to be borrowed wherever it is.
    ("a", (), 20), ("l", (), 20), ("f", (), 20), ("c", (), 20),
])
def test_cycles_at_seeded_moments(heapscope, stress, ask, threads, flags, cycles):
    process = stress(threads, *flags)
    moments = random.Random(17)
    for cycle in range(cycles):
        time.sleep(moments.uniform(0, 0.01))
        heapscope("attach", process.pid, *QUIET)
        time.sleep(moments.uniform(0, 0.03))
        heapscope("ctl", process.pid, "detach")
        if cycle == cycles // 2:
            halfway_kib = int(status_of(process.pid)["RssAnon"].split()[0])
    assert int(status_of(process.pid)["RssAnon"].split()[0]) < halfway_kib + 20_000
    require_clean_end(process)
    assert ask("report", "cycle.hsp")["processes"][0]["complete"]


@pytest.mark.parametrize("threads", ["c", "aalfnt"])
def test_the_command_and_its_tracer_are_killed_half_way(heapscope, background, stress, threads):
    process = stress(threads)
    moments = random.Random(4)
    tracers_killed = 0
    for cycle in range(40):
        command = background(heapscope_command("attach", process.pid, *QUIET),
                             stdout=DEVNULL, stderr=DEVNULL)
        children = Path(f"/proc/{command.pid}/task/{command.pid}/children")
        tracers = []
        while command.poll() is None and not tracers:
            tracers = children.read_text().split()
        time.sleep(moments.uniform(0, 0.002 if cycle % 2 else 0.02))
        if tracers and command.poll() is None:
            # While it is stopped, it cannot collect the tracer, whose id so stays ours.
            command.send_signal(signal.SIGSTOP)
            with contextlib.suppress(OSError):
                if cycle % 2 and children.read_text().split() == tracers:
                    os.kill(int(tracers[0]), signal.SIGKILL)
                    tracers_killed += 1
        command.kill()
        command.wait()
        # It has been attached to, or has not. Either way, it can be again.
        wait_until(lambda: heapscope("attach", process.pid, *QUIET, status=None).returncode == 0
                   or heapscope("ctl", process.pid, "stats", status=None).returncode == 0)
        heapscope("ctl", process.pid, "detach")
    assert tracers_killed > 0
    require_clean_end(process)


def attach_twice(heapscope, process):
    for _ in range(2):
        assert heapscope("attach", process.pid).stderr == ""
        heapscope("ctl", process.pid, "detach")


@pytest.mark.parametrize("call", ["nanosleep", "poll", "select", "epoll_wait", "sem_timedwait"])
def test_a_timed_sleep_goes_on(heapscope, sleeper, call):
    process = sleeper(f"in_{call}")
    assert heapscope("attach", process.pid).stderr == ""
    assert process.wait(60) == 0


def test_epoll_wait_is_restarted_with_what_is_left_of_its_timeout(heapscope, sleeper):
    process = sleeper("in_epoll_wait")
    time.sleep(0.5)
    heapscope("attach", process.pid)
    wait_until(lambda: status_of(process.pid)["State"][0] == "S")
    timeout_ms = int(Path(f"/proc/{process.pid}/syscall").read_text().split()[4], 16)
    assert timeout_ms < 2900 and process.wait(60) == 0


def test_a_timeout_that_begins_anew_is_reported(heapscope, sleeper):
    process = sleeper("in_sigtimedwait")
    assert "timeout of 3 s has begun anew" in heapscope("attach", process.pid).stderr
    assert process.wait(60) == 0


def test_sigsuspend_keeps_both_its_masks(heapscope, sleeper):
    process = sleeper("in_sigsuspend")
    attach_twice(heapscope, process)
    process.send_signal(signal.SIGUSR1)
    assert process.wait(60) == 0


@pytest.mark.parametrize("scenario", [
    "read_a_letter", "after_main_has_ended", "under_deep_stack", "in_handler_after_sleep"])
def test_a_read_goes_on(heapscope, sleeper, scenario):
    process = sleeper(scenario)
    attach_twice(heapscope, process)
    process.communicate("x", timeout=60)
    assert process.returncode == 0


def test_thread_local_data_that_is_larger_than_a_stack(heapscope, sleeper):
    process = sleeper("read_a_letter", f"-DTHREAD_LOCAL_BYTES={8 << 20}")
    attach_twice(heapscope, process)
    process.communicate("x", timeout=60)
    assert process.returncode == 0


def test_the_programs_low_descriptors_stay_its_own(heapscope, sleeper):
    for _ in range(5):
        process = sleeper("with_low_descriptors")
        attach_twice(heapscope, process)
        process.send_signal(signal.SIGUSR1)
        assert process.wait(60) == 0


@pytest.mark.parametrize("call", ["write", "writev"])
def test_a_write_that_is_half_done_is_completed(heapscope, sleeper, call):
    process = sleeper(f"in_{call}")
    attach_twice(heapscope, process)
    text = "".join(chr(ord("a") + at % 26) for at in range(1 << 20))
    assert process.communicate(timeout=60)[0] == text and process.returncode == 0


def test_a_receive_that_is_half_done_is_completed(heapscope, sleeper):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.send(b"a")
        process = sleeper("in_recv_all", stdin=theirs)
        attach_twice(heapscope, process)
        ours.send(b"bc")
        assert process.wait(60) == 0


@pytest.fixture
def require_refusal(run, tmp_path):
    """The process has to be one that waits for a letter."""

    def check(process, cause, command=(harness.HEAPSCOPE,), **options):
        def state():
            return Path(f"/proc/{process.pid}/maps").read_text(), traces_in(process.pid)

        before = state()
        error = run([*command, "attach", process.pid], status=2, **options).stderr
        assert f"cannot attach to process {process.pid}" in error and cause in error
        assert state() == before and list(tmp_path.glob("heapscope.*")) == []
        process.send_signal(signal.SIGCONT)
        process.communicate("x", timeout=60)
        assert process.returncode == 0

    return check


@pytest.mark.parametrize("scenario, cause", [
    ("in_signal_handler", "may hold a lock"), ("with_loader_locked", "may hold a lock"),
    ("in_coroutine", "is not its own")])
def test_a_thread_without_a_safe_point_is_left_alone(sleeper, require_refusal, scenario, cause):
    require_refusal(sleeper(scenario), cause)


@pytest.mark.parametrize("flags, cause", [
    (("-static",), "statically linked"),
    (("-static-pie",), "statically linked"),
    (("-fsanitize=address",), "AddressSanitizer"),
    (("-Wl,-u,malloc", "-l:libjemalloc_pic.a", "-lm"), "its executable defines malloc"),
])
def test_programs_that_cannot_take_the_library(sleeper, require_refusal, flags, cause):
    require_refusal(sleeper("read_a_letter", *flags), cause)


def test_another_c_library(background, run, require_refusal, tmp_path):
    source = '#include <unistd.h>\nint main(){char c;write(1,"ready\\n",6);return read(0,&c,1)-1;}'
    run([installed("musl-gcc"), "-x", "c", "-", "-o", "musl"], input=source)
    process = read_ready(background([tmp_path / "musl"], stdin=PIPE, stdout=PIPE))
    require_refusal(process, "another C library")


@pytest.mark.parametrize("limit, cause", [
    ("--nofile=20", "descriptors to spare"), ("--as=100000000", "address space to spare")])
def test_a_process_near_a_limit(sleeper, require_refusal, limit, cause):
    require_refusal(sleeper("read_a_letter", before=("prlimit", limit)), cause)


def test_a_stopped_process(sleeper, require_refusal):
    process = sleeper("read_a_letter")
    process.send_signal(signal.SIGSTOP)
    wait_until(lambda: status_of(process.pid)["State"][0] == "T")
    require_refusal(process, "it is stopped")


def test_a_process_under_a_debugger(heapscope, background, sleeper):
    process = sleeper("read_a_letter")
    debugger = background(["gdb", "-q", "-nx", "-p", process.pid], stdin=PIPE, stdout=DEVNULL,
                          env={"DEBUGINFOD_URLS": ""})
    wait_until(lambda: status_of(process.pid)["TracerPid"] != "0")
    assert f"process {debugger.pid} traces it" in heapscope("attach", process.pid, status=2).stderr


def test_a_process_that_is_profiled_already(heapscope, sleeper, ask):
    process = sleeper("read_a_letter")
    heapscope("attach", process.pid)
    assert "profiled already" in heapscope("attach", process.pid, status=2).stderr
    assert ask("ctl", process.pid, "stats")["processes"][0]["recording"]


def test_a_seccomp_filter_needs_consent(heapscope, sleeper, require_refusal):
    require_refusal(sleeper("with_seccomp_filter"), "--despite-seccomp")
    heapscope("attach", sleeper("with_seccomp_filter").pid, "--despite-seccomp")


@needs_root
@pytest.mark.parametrize("scope, cause", [
    (0, "by a seccomp filter"), (1, "kernel.yama.ptrace_scope is 1"), (3, "ptrace_scope is 3")])
def test_a_forbidden_ptrace_names_the_setting(run, sleeper, require_refusal, program, scope, cause):
    """A filter forbids it. The setting is a stand-in, which only the command sees."""
    pretend = ("mount -t tmpfs none /proc/sys/kernel && mkdir /proc/sys/kernel/yama && "
               f'echo {scope} >/proc/sys/kernel/yama/ptrace_scope && exec "$@"')
    launcher = ["unshare", "--mount", "sh", "-c", pretend, "sh"]
    if run([*launcher, "true"], status=None).returncode != 0:
        pytest.skip("namespaces are forbidden here")
    command = [*launcher, program("attach_sleepers"), "without_ptrace", harness.HEAPSCOPE]
    require_refusal(sleeper("read_a_letter"), cause, command)


@needs_root
def test_a_process_that_cannot_see_the_library(sleeper, require_refusal):
    require_refusal(sleeper("in_chroot"), "cannot see")


@needs_root
def test_a_process_in_another_network_namespace(run, sleeper, require_refusal):
    if run(["unshare", "--net", "true"], status=None).returncode != 0:
        pytest.skip("namespaces are forbidden here")
    require_refusal(sleeper("read_a_letter", before=("unshare", "--net")), "nsenter")


@needs_root
@pytest.mark.parametrize("scenario, cause", [
    ("read_a_letter", "belongs to another user"), ("as_nobody", "not dumpable")])
def test_only_the_callers_rights(sleeper, require_refusal, public_heapscope, scenario, cause):
    require_refusal(sleeper(scenario), cause, [public_heapscope], cwd="/", **NOBODY)


@needs_root
def test_root_gets_the_files_where_the_process_may_not_write(run, sleeper, public_heapscope, ask):
    process = sleeper("as_nobody")
    run([public_heapscope, "attach", process.pid])
    run([public_heapscope, "ctl", process.pid, "detach"])
    assert ask("report")["processes"][0]["complete"]


@needs_root
def test_a_user_attaches_to_a_process_of_their_own(run, background, public_heapscope):
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY["user"], NOBODY["group"])
        process = background(["cat"], stdin=PIPE, stdout=PIPE, cwd=folder, **NOBODY)
        if Path("/proc/sys/kernel/yama").exists() and run(
                ["sysctl", "-n", "kernel.yama.ptrace_scope"]).stdout != "0\n":
            result = run([public_heapscope, "attach", process.pid], status=2, cwd=folder, **NOBODY)
            assert "kernel.yama.ptrace_scope is" in result.stderr
        else:
            run([public_heapscope, "attach", process.pid], cwd=folder, **NOBODY)
            run([public_heapscope, "ctl", process.pid, "detach"], cwd=folder, **NOBODY)
        assert process.communicate("text")[0] == "text"


@pytest.mark.parametrize("words, cause", [
    (("--pages-as-heap=yes",), "needs Valgrind"),
    (("--depth=0",), "--depth takes"),
    (("--for", "soon"), "not a duration"),
    (("--for", "1s", "--profile-file=none"), "needs a profile"),
    (("--only-process=other",), "leaves it out"),
])
def test_bad_options(heapscope, sleeper, words, cause):
    process = sleeper("read_a_letter")
    assert cause in heapscope("attach", process.pid, *words, status=2).stderr
    assert "libheapscope" not in Path(f"/proc/{process.pid}/maps").read_text()


def test_no_such_process(heapscope):
    assert "there is no process" in heapscope("attach", 2**22 + 1, status=2).stderr
