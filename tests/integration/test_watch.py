"""`heapscope watch`, in tmux and without a terminal."""

import re
import shlex
import time
from subprocess import PIPE

import pytest
from commanded import CommandedServer
from harness import HEAPSCOPE, heapscope_command, wait_until


class Terminal:
    """A private tmux server with one window, which lives as long as the test."""

    def __init__(self, run, background, command):
        self.run = run
        background([*self.tmux(), "-D"], env={"LC_ALL": "C.UTF-8"})
        wait_until(lambda: run(self.tmux("-N", "list-sessions"), status=None).returncode == 0)
        script = f"{shlex.join(map(str, command))}; echo left with $?; sleep 60"
        run(self.tmux("new-session", "-d", "-x80", "-y24", "sh", "-c", script))

    @staticmethod
    def tmux(*arguments):
        return ["tmux", "-S", "./tmux.socket", "-f", "/dev/null", *arguments]

    def press(self, key):
        self.run(self.tmux("send-keys", key))

    def wait_for(self, pattern):
        def screen_if_shown():
            screen = self.run(self.tmux("capture-pane", "-p")).stdout
            return screen if re.search(pattern, screen, re.DOTALL) else None

        return wait_until(screen_if_shown)


@pytest.fixture
def terminal(run, background):
    return lambda *arguments: Terminal(
        run, background, [HEAPSCOPE, "watch", "--interval=100ms", *arguments]
    )


def test_the_screen_follows_the_heap_and_obeys_keys(heapscope, commanded_server, terminal):
    server = commanded_server("--record-from-start=no")
    screen = terminal(server.process.pid)
    screen.wait_for(rf"{server.pid} +off")
    screen.press("r")
    screen.wait_for("recording started in 1 process")
    server.send("baaa")
    screen.wait_for(r"97.7 KiB +1 .*keep_large.*2.93 KiB +3 .*keep_small")
    screen.press("o")
    screen.press("o")
    screen.wait_for("keep_small.*keep_large")
    screen.press("s")
    screen.wait_for("snapshot taken in 1 process")
    screen.press("x")
    screen.wait_for(rf"{server.pid} +off")
    assert re.search("requested_snapshots +1\n", heapscope("ctl", server.pid, "stats").stdout)

    for size in "-x12", "-y3", "-x100", "-y30":
        screen.run(screen.tmux("resize-window", size))
    server.finish()
    screen.wait_for(rf"{server.pid} +ended")
    screen.press("q")
    assert "keep_large" not in screen.wait_for("left with 0")


def test_a_tree_gains_its_new_workers(commanded_server, terminal):
    server = commanded_server()
    screen = terminal(server.process.pid, "--tree")
    screen.wait_for(f"{server.pid} +on")
    worker = server.send("f")
    screen.wait_for(f"{server.pid} +on.*{worker} +on")
    screen.press("s")
    screen.wait_for("snapshot taken in 2 processes")


def test_without_a_terminal_it_prints_lines_until_the_end(background, commanded_server):
    server = commanded_server()
    watch = background(heapscope_command("watch", "--interval=100ms"), stdout=PIPE)
    server.send("baa")
    line = next(line for line in watch.stdout if "3 blocks" in line)
    assert f"pid {server.pid}" in line and "largest keep_large" in line
    assert line.isascii() and "\x1b" not in line
    server.process.kill()
    assert "killed" in watch.stdout.read().splitlines()[-1]
    assert watch.wait(60) == 0


def test_it_follows_a_wrapper_script_through_exec(background, program, host):
    script = f"read line; exec {program('commanded_server')}"
    command = heapscope_command("run", *host, "sh", "-c", script)
    server = background(command, stdin=PIPE, stdout=PIPE)
    watch = background(heapscope_command("watch", server.pid, "--interval=20ms"), stdout=PIPE)
    assert " sh (pid " in watch.stdout.readline()
    server.stdin.write("\n")
    CommandedServer(server).send("b")
    assert any("largest keep_large" in line for line in watch.stdout)


def test_growth_is_the_change_within_the_window(heapscope, commanded_server):
    server = commanded_server()

    def line():
        return heapscope("watch", server.pid, "--count=1", "--window=5s").stdout

    server.send("b")
    wait_until(lambda: "largest keep_large" in (text := line()) and "growing" not in text)
    server.send("a")
    assert "+1000 B in 5" in wait_until(lambda: "growing keep_small" in (text := line()) and text)


def test_the_window_is_no_longer_than_the_process_has_lived(heapscope, commanded_server):
    began = time.monotonic()
    server = commanded_server()
    server.send("b")
    seconds = wait_until(lambda: re.search(
        r"growing keep_large \+97.7 KiB in ([\d.]+) (m?)s",
        heapscope("watch", server.pid, "--count=1", "--window=10m").stdout))
    assert float(seconds[1]) / (1000 if seconds[2] else 1) < time.monotonic() - began + 1


def test_what_cannot_be_followed_is_refused(heapscope, program, tmp_path):
    assert "no process" in heapscope("watch", "99999999", status=2).stderr
    heapscope("run", "--profile-file=none", program("every_request"))
    assert "only a profile" in heapscope("watch", status=2).stderr
