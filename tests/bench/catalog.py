"""What the benchmark runs: the profilers and the workloads.

In a command, {valgrind}, {build}, {python}, {tcmalloc} and {workloads} are replaced by paths.
"""

import platform
from dataclasses import dataclass

HEAPSCOPE = "env VALGRIND_LIB={build}/libexec/heapscope {valgrind} -q --tool=heapscope"
PRELOADED = "{build}/bin/heapscope run --native"

# The words in front of a workload's command. Output files go to the current folder.
PROFILERS = {
    "native": "",
    "none": "{valgrind} -q --tool=none",
    "Massif": "{valgrind} -q --tool=massif",
    "heaptrack": "heaptrack -o heaptrack",
    "heapscope": HEAPSCOPE,
    "heapscope-off": f"{HEAPSCOPE} --record-from-start=no --time-unit=B",
    "none-fair": "{valgrind} -q --tool=none --fair-sched=yes",
    "gperftools": "env LD_PRELOAD={tcmalloc} HEAPPROFILE=gperftools",
    "preload": PRELOADED,
    "preload-off": f"{PRELOADED} --record-from-start=no",
}

EVERY = ("native", "none", "Massif", "heaptrack", "heapscope", "preload")
EVERY_AND_OFF = (*EVERY, "heapscope-off", "preload-off")
# It unwinds at every allocation, and would take minutes over the workloads that make millions.
GPERFTOOLS = ("gperftools",)
RIVALS = ("native", "Massif", "heapscope")
ALONE = ("heapscope",)

ENVIRONMENT = {
    "PYTHONMALLOC": "malloc",
    "PYTHONHASHSEED": "0",
    # LAMMPS runs as one process with one thread, and Open MPI starts no daemon.
    "OMP_NUM_THREADS": "1",
    "OMPI_MCA_btl": "self",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "HWLOC_COMPONENTS": "-x86",
    # heaptrack ends by opening its viewer, if it can.
    "DISPLAY": "",
    "WAYLAND_DISPLAY": "",
}


@dataclass(frozen=True)
class Workload:
    # The first word is a program, or a C or C++ file in workloads/.
    command: str
    profilers: tuple[str, ...] = EVERY
    compiler_flags: str = ""


SNAPSHOTS = 200_000
MELT = "lmp -in {workloads}/melt.lmp -log none -screen none -var steps"
WIDE_VECTORS = "-mavx2" if platform.machine() == "x86_64" else ""

WORKLOADS = {
    "small-blocks": Workload("small_blocks.c 4000000 10000", EVERY_AND_OFF),
    "containers": Workload("containers.cpp 1500000", EVERY_AND_OFF),
    "stacks": Workload("stacks.c 250000 0", EVERY + GPERFTOOLS),
    "threads": Workload("threads.c 500000", EVERY + GPERFTOOLS),
    "cpython": Workload("{python} {workloads}/json_round_trips.py 80", EVERY_AND_OFF),
    "sqlite": Workload("sqlite3 -init {workloads}/queries.sql :memory: .quit"),
    "scalar-stencil": Workload("stencil.c 3000", EVERY_AND_OFF, "-fno-tree-vectorize"),
    "vector-stencil": Workload("stencil.c 8000", EVERY + GPERFTOOLS, f"-O3 {WIDE_VECTORS}"),
    "lammps": Workload(f"{MELT} 400", EVERY + GPERFTOOLS),
    "math-library": Workload("math_library.c 1000000", RIVALS),
    "million-blocks": Workload("small_blocks.c 1000000 1000000", RIVALS),
    "phases": Workload("phases.c 44 16", RIVALS),
    "growing-buffer": Workload("growing_buffer.c 4000 1024", RIVALS),
    "system-calls": Workload("system_calls.c 300000", RIVALS),
    "snapshots": Workload(f"stacks.c 20000 {SNAPSHOTS}"),
    # The rest are yardsticks for single targets.
    "one-snapshot": Workload("stacks.c 20000 1", ALONE),
    "wide-snapshots": Workload(f"stacks.c 100000 {SNAPSHOTS}", ALONE),
    "one-wide-snapshot": Workload("stacks.c 100000 1", ALONE),
    "few-small-blocks": Workload("small_blocks.c 40000 10000", ALONE),
    "lammps-set-up": Workload(f"{MELT} 0", ("native", "preload")),
    "spinner": Workload("spinner.c 500", ("none-fair", "heapscope")),
}
