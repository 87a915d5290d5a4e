"""Builds and runs one workload under one profiler, and measures the run."""

import contextlib
import ctypes.util
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from catalog import ENVIRONMENT, PROFILERS, WORKLOADS

HERE = Path(__file__).resolve().parent
COMPILERS = {".c": os.environ.get("CC", "cc"), ".cpp": os.environ.get("CXX", "c++")}
TIMEOUT_SECONDS = 120


class BenchError(Exception):
    pass


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: float
    output_bytes: float
    profile_bytes: float


# One round, by workload and profiler.
Results = dict[tuple[str, str], Measurement]


def execute(command: Sequence[str], folder: Path) -> str:
    """Gives the standard output. Nothing that the command started outlives it."""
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
            output, errors = process.communicate(timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired as error:
            raise BenchError(f"{shlex.join(command)} took over {TIMEOUT_SECONDS} s") from error
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != 0:
        raise BenchError(f"{shlex.join(command)} ended with {process.returncode}:\n{errors}")
    return str(output)


class Runner:
    def __init__(self, build: Path, valgrind: Path, scratch: Path, cpu_time: bool) -> None:
        self._paths = {
            "build": build,
            "valgrind": valgrind,
            "workloads": HERE / "workloads",
            "python": sys.executable,
            "tcmalloc": ctypes.util.find_library("tcmalloc"),
        }
        self._includes = [f"-I{HERE.parents[1]}/include", f"-I{valgrind.parents[1]}/include"]
        self._has_native_mode = (build / "libexec/heapscope/libheapscope-native.so").exists()
        self._scratch = scratch
        self._cpu_time = cpu_time
        self._native_outputs: dict[str, str] = {}
        self._stopwatch = self._compile(HERE / "stopwatch.c", "stopwatch", "")

    def missing_program(self, command: str) -> str | None:
        """The program that `command` starts, if that is not installed."""
        words = self._expand(command)
        if "{tcmalloc}" in command and not self._paths["tcmalloc"]:
            return "libtcmalloc"
        if "--native" in words and not self._has_native_mode:
            return "native mode"
        if not words or Path(words[0]).suffix in COMPILERS or shutil.which(words[0]):
            return None
        return words[0]

    def measure(self, workload: str, profiler: str) -> Measurement:
        command = [*self._expand(PROFILERS[profiler]), *self._workload_command(workload)]
        figures = self._scratch / "figures"
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            output = execute([self._stopwatch, str(figures), *command], Path(folder))
            sizes = {path: path.stat().st_size for path in Path(folder).iterdir()}
        # A profiler may add lines of its own.
        if profiler == "native":
            self._native_outputs[workload] = output
        elif self._native_outputs.get(workload, "") not in output:
            raise BenchError(f"{workload} printed something else under {profiler}:\n{output}")
        wall, cpu, peak_kib = map(float, figures.read_text().split())
        return Measurement(
            seconds=cpu if self._cpu_time else wall,
            peak_bytes=peak_kib * 1024,
            output_bytes=sum(sizes.values()),
            profile_bytes=sum(size for path, size in sizes.items() if path.suffix == ".hsp"),
        )

    def _expand(self, command: str) -> list[str]:
        return [word.format(**self._paths) for word in command.split()]

    def _workload_command(self, name: str) -> list[str]:
        workload = WORKLOADS[name]
        program, *arguments = self._expand(workload.command)
        if Path(program).suffix in COMPILERS:
            program = self._compile(HERE / "workloads" / program, name, workload.compiler_flags)
        return [program, *arguments]

    def _compile(self, source: Path, name: str, flags: str) -> str:
        program = self._scratch / name
        if not program.exists():
            compiler = [*shlex.split(COMPILERS[source.suffix]), "-O2", "-g", "-pthread"]
            inputs = [*self._includes, *flags.split(), str(source), "-lm"]
            execute([*compiler, *inputs, "-o", str(program)], self._scratch)
        return str(program)
