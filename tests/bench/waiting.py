"""Runs a workload that has been linked with attachable.c, and attaches to it while it waits."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from processes import BenchError, execute, output_of, started

# Long enough for the first allocations after an attach, which read the program's symbols.
WAIT_SECONDS = 0.1


class Timing(NamedTuple):
    pause_seconds: float
    work_seconds: float


def run_waiting(
    command: Sequence[str], steps: Sequence[Sequence[str]], folder: Path
) -> tuple[str, Timing]:
    """Each step is a command, in which PID stands for the workload's. Gives the output too."""
    ready = folder / "ready"
    with started(command, folder) as process:
        while not (ready.exists() and ready.read_text().endswith("\n")):
            if process.poll() is not None:
                raise BenchError(f"it ended before it was ready:\n{output_of(process, command)}")
            time.sleep(0.01)
        pid = ready.read_text().strip()
        for step in steps:
            execute([pid if word == "PID" else word for word in step], folder)
            time.sleep(WAIT_SECONDS)
        (folder / "go").touch()
        output = output_of(process, command)
    return output, Timing(*map(float, (folder / "timing").read_text().split()))
