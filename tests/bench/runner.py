"""Builds and runs one workload under one profiler, and measures the run."""

import ctypes.util
import os
import shlex
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from catalog import PROFILERS, STEPS, WORKLOADS
from processes import BenchError, execute
from redis_load import throughput_of
from synchronisations import Synchronisations, count_synchronisations
from waiting import run_waiting

HERE = Path(__file__).resolve().parent
COMPILERS = {".c": os.environ.get("CC", "cc"), ".cpp": os.environ.get("CXX", "c++")}
ALLOCATORS = ("tcmalloc", "jemalloc")


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_bytes: float
    output_bytes: float
    profile_bytes: float
    # Requests a second, for a server.
    throughput: float = 0
    synchronisations: Synchronisations | None = None
    # The longest, for a workload that waits.
    pause_seconds: float = 0


# One round, by workload and profiler.
Results = dict[tuple[str, str], Measurement]


def find_cc1() -> str:
    """gcc keeps its compiler proper outside the PATH."""
    return execute(["gcc", "-print-prog-name=cc1"], HERE).strip() if shutil.which("gcc") else "cc1"


class Runner:
    def __init__(self, build: Path, valgrind: Path, scratch: Path, cpu_time: bool) -> None:
        self._paths = {
            "build": build,
            "valgrind": valgrind,
            "workloads": HERE / "workloads",
            "python": sys.executable,
            "cc1": find_cc1(),
            **{name: ctypes.util.find_library(name) for name in ALLOCATORS},
        }
        self._includes = [f"-I{HERE.parents[1]}/include", f"-I{valgrind.parents[1]}/include"]
        self._has_native_mode = (build / "libexec/heapscope/libheapscope-native.so").exists()
        self._has_attach = "#define HAVE_ATTACH 1" in (build / "config.h").read_text()
        self._scratch = scratch
        self._cpu_time = cpu_time
        self._bare_outputs: dict[str, str] = {}
        self._stopwatch = self._compile(HERE / "stopwatch.c", "stopwatch", [])

    def missing_program(self, command: str) -> str | None:
        """The program that `command` starts, if that is not installed."""
        words = self._expand(command)
        for name in ALLOCATORS:
            if f"{{{name}}}" in command and not self._paths[name]:
                return f"lib{name}"
        if "--native" in words and not self._has_native_mode:
            return "native mode"
        if "attach" in words and not self._has_attach:
            return "attach"
        if not words or Path(words[0]).suffix in COMPILERS or shutil.which(words[0]):
            return None
        return words[0]

    def measure(self, workload: str, profiler: str) -> Measurement:
        figures = self._scratch / "figures"
        command = [self._stopwatch, str(figures), *self._expand(PROFILERS[profiler])]
        command += self._workload_command(workload)
        throughput, synchronisations, timing = 0.0, None, None
        with tempfile.TemporaryDirectory(dir=self._scratch) as name:
            folder = Path(name)
            if load := WORKLOADS[workload].redis_load:
                throughput = throughput_of(command, load.split(), folder)
            elif WORKLOADS[workload].waits:
                steps = [self._expand(step) for step in STEPS.get(profiler, ())]
                output, timing = run_waiting(command, steps, folder)
                self._check_output(workload, profiler, output)
            else:
                self._check_output(workload, profiler, execute(command, folder))
            sizes = {path: path.stat().st_size for path in folder.iterdir()}
            if profiler == "native-mode" and WORKLOADS[workload].is_threaded:
                dump = execute(self._expand("{build}/bin/heapscope dump"), folder)
                synchronisations = count_synchronisations(dump)
        # A jemalloc that was built without its profiler only warns, and would look fast.
        if profiler == "jemalloc" and not any(sizes.values()):
            raise BenchError(f"jemalloc wrote no profile of {workload}; it needs --enable-prof")
        wall, cpu, peak_kib = map(float, figures.read_text().split())
        return Measurement(
            seconds=timing.work_seconds if timing else cpu if self._cpu_time else wall,
            peak_bytes=peak_kib * 1024,
            output_bytes=sum(sizes.values()),
            profile_bytes=sum(size for path, size in sizes.items() if path.suffix == ".hsp"),
            throughput=throughput,
            synchronisations=synchronisations,
            pause_seconds=timing.pause_seconds if timing else 0,
        )

    def _check_output(self, workload: str, profiler: str, output: str) -> None:
        """A profiler may add lines of its own."""
        if profiler == "bare":
            self._bare_outputs[workload] = output
        elif self._bare_outputs.get(workload, "") not in output:
            raise BenchError(f"{workload} printed something else under {profiler}:\n{output}")

    def _expand(self, command: str) -> list[str]:
        return [word.format(**self._paths) for word in shlex.split(command)]

    def _workload_command(self, name: str) -> list[str]:
        workload = WORKLOADS[name]
        program, *arguments = self._expand(workload.command)
        if Path(program).suffix in COMPILERS:
            flags = workload.compiler_flags.split()
            if workload.waits:
                flags += ["-Wl,--wrap=main", str(HERE / "workloads/attachable.c")]
            program = self._compile(HERE / "workloads" / program, name, flags)
        return [program, *arguments]

    def _compile(self, source: Path, name: str, flags: list[str]) -> str:
        program = self._scratch / name
        if not program.exists():
            compiler = [*shlex.split(COMPILERS[source.suffix]), "-O2", "-g", "-pthread"]
            inputs = [*self._includes, *flags, str(source), "-lm"]
            execute([*compiler, *inputs, "-o", str(program)], self._scratch)
        return str(program)
