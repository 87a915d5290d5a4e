"""Starts the benchmark's commands, and sees that none outlives its run."""

import contextlib
import os
import shlex
import signal
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from catalog import ENVIRONMENT

TIMEOUT_SECONDS = 300


class BenchError(Exception):
    pass


@contextlib.contextmanager
def started(command: Sequence[str], folder: Path) -> Iterator[subprocess.Popen[str]]:
    """Nothing that the command started outlives the `with` block."""
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, **ENVIRONMENT},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def output_of(process: subprocess.Popen[str], command: Sequence[str]) -> str:
    """Waits for the process to succeed, and gives its standard output."""
    try:
        output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise BenchError(f"{shlex.join(command)} took over {TIMEOUT_SECONDS} s") from error
    if process.returncode != 0:
        message = errors or output
        raise BenchError(f"{shlex.join(command)} ended with {process.returncode}:\n{message}")
    return output


def execute(command: Sequence[str], folder: Path) -> str:
    with started(command, folder) as process:
        return output_of(process, command)
