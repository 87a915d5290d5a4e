"""For the tests of `heapscope attach`."""

import os
import subprocess
from pathlib import Path

import pytest

import harness


def may_trace_siblings() -> bool:
    setting = Path("/proc/sys/kernel/yama/ptrace_scope")
    scope = int(setting.read_text()) if setting.exists() else 0
    return scope == 0 or (scope < 3 and os.geteuid() == 0)


needs_attach = pytest.mark.skipif(
    not (harness.built_with("ATTACH") and may_trace_siblings()),
    reason="attach is not built, or ptrace is forbidden",
)


def status_of(pid: int) -> dict[str, str]:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def traces_in(pid: int) -> tuple[object, ...]:
    """What a profiler might leave behind, apart from memory."""
    status = status_of(pid)
    descriptors = sorted(os.listdir(f"/proc/{pid}/fd"))
    return descriptors, *(status[key] for key in ("Threads", "SigCgt", "SigBlk", "TracerPid"))


class Server:
    """Drives tests/programs/attach_server.cpp."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process
        self.pid = self.send("nothing")

    def send(self, *commands: str) -> int:
        """Waits for each to be carried out. Gives the pid that answered the last."""
        assert self.process.stdin and self.process.stdout
        for command in commands:
            self.process.stdin.write(command + "\n")
            self.process.stdin.flush()
            pid = int(self.process.stdout.readline())
        return pid
