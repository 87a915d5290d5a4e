"""`heapscope ctl` on processes that are blocked in a system call."""

import json
import os
import re
import signal
from pathlib import Path
from subprocess import PIPE

import pytest
from commanded import CommandedServer
from harness import configured, heapscope_command, is_running, wait_until
from hosts import native_only, needs_root, valgrind_only


@pytest.fixture
def stats(heapscope):
    def ask(pid, *options, **run_options):
        result = heapscope("ctl", pid, "stats", "--json", *options, **run_options)
        return json.loads(result.stdout)["processes"]

    return ask


def test_start_snapshot_stop(heapscope, commanded_server, stats):
    server = commanded_server("--record-from-start=no", "--disable-auto-snapshots=yes")
    odd_name = '-a "b"; $(c)\x1b é'
    server.send("a")
    started = heapscope("ctl", server.pid, "start")
    assert started.stdout == f"process {server.pid}: recording is on\n"
    server.send("aa")
    heapscope("ctl", server.process.pid, "snapshot")
    server.send("a")
    heapscope("ctl", server.pid, "stop")
    server.send("a")
    heapscope("ctl", server.pid, "snapshot", "--", odd_name)

    (now,) = stats(server.process.pid)
    assert (now["pid"], now["recording"], now["requested_snapshots"]) == (server.pid, False, 2)
    assert (now["recorded_bytes"], now["recorded_blocks"]) == (3000, 3)
    assert "3000 (2.93 KiB)" in heapscope("ctl", server.pid, "stats").stdout
    server.finish()
    (process,) = json.loads(heapscope("report", "--json", now["profile"]).stdout)["processes"]
    assert [snapshot["bytes"] for snapshot in process["snapshots"]] == [2000, 3000]
    assert process["snapshots"][1]["name"] == odd_name


def test_release_says_how_much(heapscope, commanded_server):
    server = commanded_server()
    assert re.search(r"released [\d.]+ \w*B to", heapscope("ctl", server.pid, "release").stdout)
    (answer,) = json.loads(heapscope("ctl", server.pid, "release", "--json").stdout)["processes"]
    assert answer["released_bytes"] % 4096 == 0


def test_it_waits_for_a_program_that_is_being_loaded(background, program, stats, host):
    process = background(heapscope_command("run", *host, program("commanded_server")), stdin=PIPE)
    assert stats(process.pid)[0]["recording"] is True


def test_the_servers_environment_may_differ_from_ours(commanded_server, stats, tmp_path):
    server = commanded_server(env={"TMPDIR": tmp_path, "LOGNAME": "a-on-b c", "HOST": "other"})
    assert stats(server.pid)[0]["pid"] == server.pid


def test_tree_reaches_forked_workers(commanded_server, stats):
    server = commanded_server()
    server.send("a")
    workers = [server.send("f"), server.send("f")]
    assert [process["pid"] for process in stats(server.process.pid)] == [server.pid]
    inherited = {row["pid"]: row["inherited_bytes"] for row in stats(server.process.pid, "--tree")}
    assert inherited == {server.pid: 0, workers[0]: 1000, workers[1]: 1000}


def test_tree_skips_what_only_process_leaves_out(heapscope, background, program, stats, host):
    script = f"{program('commanded_server')}; exit"
    command = heapscope_command("run", *host, "--only-process=commanded*", "sh", "-c", script)
    server = CommandedServer(background(command, stdin=PIPE, stdout=PIPE))
    assert [process["pid"] for process in stats(server.process.pid, "--tree")] == [server.pid]
    assert "--only-process" in heapscope("ctl", server.process.pid, "stats", status=2).stderr


@native_only
def test_tree_skips_a_worker_that_ends_meanwhile(background, commanded_server, stats):
    server = commanded_server()
    mute_worker = server.send("df")
    server.send("d")
    command = background(heapscope_command("ctl", server.pid, "snapshot", "--tree"), stdout=PIPE)
    wait_until(lambda: stats(server.pid)[0]["requested_snapshots"] == 1)
    os.kill(mute_worker, signal.SIGKILL)
    assert command.communicate()[0] == f"process {server.pid}: snapshot taken\n"
    assert command.returncode == 0


@native_only
def test_it_answers_again_after_running_out_of_descriptors(heapscope, commanded_server, stats):
    server = commanded_server()
    server.send("d")
    result = heapscope("ctl", server.pid, "stats", "--timeout=300ms", status=2)
    assert "out of descriptors" in result.stderr
    server.send("d")
    [answer] = stats(server.pid)
    assert answer["mapped_bytes"] > 0 and answer["profiler_mapped_bytes"] is None


@needs_root
def test_killing_run_kills_a_program_that_changed_its_user(commanded_server):
    server = commanded_server()
    server.send("n")
    server.process.kill()
    wait_until(lambda: not is_running(server.pid))
    assert server.process.wait() == -signal.SIGKILL


def test_commands_at_the_same_time_take_turns(background, commanded_server, stats):
    server = commanded_server()
    commands = [background(heapscope_command("ctl", server.pid, "snapshot")) for _ in range(4)]
    assert [command.wait(60) for command in commands] == [0] * 4
    assert stats(server.pid)[0]["requested_snapshots"] == 4


@needs_root
def test_a_worker_that_called_setuid_answers_again_and_again(commanded_server, stats):
    worker = commanded_server().send("u")
    assert [stats(worker)[0]["pid"] for _ in range(2)] == [worker] * 2


@needs_root
@native_only
def test_a_worker_in_a_chroot_answers(commanded_server, stats):
    worker = commanded_server().send("j")
    assert stats(worker)[0]["pid"] == worker


@needs_root
@native_only
@pytest.mark.parametrize("user, answer", [(0, "recording: off"), (65534, "")])
def test_the_socket_itself_turns_another_user_away(commanded_server, run, stats, user, answer):
    server = commanded_server()
    (name,) = re.findall(rf"@(heapscope-{server.pid}-\w+)", Path("/proc/net/unix").read_text())
    client = f"""
import contextlib, socket
link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
link.connect("\\0{name}")
with contextlib.suppress(ConnectionError):
    link.send(b"stop")
    print(link.recv(100).decode())
"""
    assert run(["/usr/bin/python3", "-c", client], user=user, cwd="/").stdout.strip() == answer
    assert stats(server.pid)[0]["recording"] is (user != 0)


@needs_root
@valgrind_only
@pytest.mark.parametrize("kind", ["j", "u"])
def test_a_worker_cut_off_from_its_fifos_is_left_alive(commanded_server, stats, tmp_path, kind):
    tmp_path.chmod(0o700)
    server = commanded_server(env={"TMPDIR": tmp_path})
    worker = server.send(kind)
    parent, child = stats(server.pid, "--tree", status=2)
    assert "error" not in parent and "cannot reach" in child["error"]
    assert is_running(worker)


@needs_root
def test_another_user_is_refused(commanded_server, run, stats):
    server = commanded_server()
    binary, *arguments = heapscope_command("ctl", server.pid, "stop")
    # By descriptor, since the build folder may be closed to that user.
    with open(binary, "rb") as file:
        command = [f"/proc/self/fd/{file.fileno()}", *arguments]
        result = run(command, status=2, user=65534, pass_fds=[file.fileno()])
    assert "belongs to another user" in result.stderr
    assert stats(server.pid)[0]["recording"] is True


def test_a_stopped_process_is_refused_and_unharmed(heapscope, commanded_server):
    server = commanded_server()
    os.kill(server.pid, signal.SIGSTOP)
    wait_until(lambda: "State:\tT" in Path(f"/proc/{server.pid}/status").read_text())
    assert "SIGCONT" in heapscope("ctl", server.pid, "stats", status=2).stderr
    os.kill(server.pid, signal.SIGCONT)
    server.finish()


@valgrind_only
def test_giving_up_does_no_harm(heapscope, commanded_server, stats):
    server = commanded_server()
    result = heapscope("ctl", server.pid, "snapshot", "--timeout=1ms", status=2)
    assert "did not answer in time" in result.stderr
    assert stats(server.pid)[0]["requested_snapshots"] == 1
    server.finish()


@valgrind_only
def test_gdb_has_the_same_commands(commanded_server, run):
    server = commanded_server()
    server.send("a")
    vgdb = Path(configured("VALGRIND")).with_name("vgdb")
    steps = [f"target remote | {vgdb} --pid={server.pid}", "monitor stats", "detach"]
    result = run(["gdb", "-nx", "-batch", "--readnever", *(f"-ex={step}" for step in steps)])
    assert "recorded_bytes: 1000\n" in result.stdout + result.stderr
    server.finish()


def test_wrong_pids(heapscope, background):
    other = background(["sleep", "60"])
    assert "not running under heapscope" in heapscope("ctl", other.pid, "stats", status=2).stderr
    assert other.poll() is None
    other.kill()
    other.wait()
    assert "there is no process" in heapscope("ctl", other.pid, "stats", status=2).stderr


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "no action"),
        (["nginx", "stats"], "not a process id"),
        (["0", "stats"], "not a process id"),
        (["99999999999", "stats"], "not a process id"),
        (["99999999", "pause"], "unknown action"),
        (["99999999", "snapshot", "n" * 10000], "at most 4000 bytes"),
        (["99999999", "stop", "now"], "takes no name"),
        (["99999999", "stop", "--timeout=soon"], "not a duration"),
    ],
)
def test_wrong_arguments(heapscope, arguments, cause):
    assert cause in heapscope("ctl", *arguments, status=2).stderr
