"""What the benchmark runs: the profilers and the workloads.

In a command, {valgrind}, {build}, {python}, {cc1}, {tcmalloc}, {jemalloc} and {workloads} are
replaced by paths.
"""

import platform
from dataclasses import dataclass

TOOL = "env VALGRIND_LIB={build}/libexec/heapscope {valgrind} -q --tool=heapscope"
NATIVE_MODE = "{build}/bin/heapscope run --native"

# The words in front of a workload's command. Output files go to the current folder.
PROFILERS = {
    "bare": "",
    "none": "{valgrind} -q --tool=none",
    "Massif": "{valgrind} -q --tool=massif",
    "heaptrack": "heaptrack -o heaptrack",
    "tool": TOOL,
    "tool-off": f"{TOOL} --record-from-start=no --time-unit=B",
    "none-fair": "{valgrind} -q --tool=none --fair-sched=yes",
    "gperftools": "env LD_PRELOAD={tcmalloc} HEAPPROFILE=gperftools",
    "jemalloc": "env LD_PRELOAD={jemalloc} MALLOC_CONF=prof:true,prof_final:true",
    "native-mode": NATIVE_MODE,
    "native-mode-off": f"{NATIVE_MODE} --record-from-start=no",
    "native-triggers": f"{NATIVE_MODE} --start-at=LAMMPS_NS::Verlet::run"
    " --snapshot-at=LAMMPS_NS::FixNVE::initial_integrate",
    "attached": "",
    "detached": "",
}

# The commands that the profilers "attached" and "detached" run while the workload waits.
ATTACH = "{build}/bin/heapscope attach PID"
STEPS = {"attached": (ATTACH,), "detached": (ATTACH, "{build}/bin/heapscope ctl PID detach")}

# These keep older command lines working.
FORMER_NAMES = {
    "native": "bare",
    "heapscope": "tool",
    "heapscope-off": "tool-off",
    "preload": "native-mode",
    "preload-off": "native-mode-off",
}

# A peer runs a workload only where a target needs it or it shows something new: Valgrind's tools
# take up to a minute over a second's work, and gperftools unwinds at every allocation.
TOOL_ALONE = ("tool",)
EITHER_MODE = ("tool", "native-mode")
TOOL_AND_MASSIF = ("Massif", "tool")
UNDER_VALGRIND = ("bare", *TOOL_AND_MASSIF)
WITHOUT_VALGRIND = ("bare", "jemalloc", "native-mode")
WITHOUT_VALGRIND_AND_OFF = (*WITHOUT_VALGRIND, "native-mode-off")
BOTH_MODES = (*WITHOUT_VALGRIND, *TOOL_AND_MASSIF, "heaptrack")
BOTH_MODES_AND_OFF = (*BOTH_MODES, "none", "tool-off", "native-mode-off")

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
    profilers: tuple[str, ...]
    compiler_flags: str = ""
    # If it starts threads, native mode's synchronisations are counted.
    is_threaded: bool = False
    # If the command is a Redis server, these are the options of redis-benchmark.
    redis_load: str = ""
    # It is linked with attachable.c, and only its time after the wait counts.
    waits: bool = False


def threaded(command: str, profilers: tuple[str, ...], compiler_flags: str = "") -> Workload:
    return Workload(command, profilers, compiler_flags, is_threaded=True)


def waiting(command: str) -> Workload:
    return Workload(command, ("bare", "native-mode", *STEPS), waits=True)


SMALL_BLOCKS = 24_000_000
CHURN_FOR_A_CORE = 40_000_000
SNAPSHOTS = 200_000
# The blocks, the inspections and the shape, as inspection.c takes them.
INSPECTED_HEAPS = {
    "list": (10_000_000, 4, 0),
    "graph": (10_000_000, 4, 1),
    "small-graph": (1_000_000, 4, 1),
}
MELT = "lmp -in {workloads}/melt.lmp -log none -screen none -var steps"
QUERIES = """ '.read "{workloads}/queries.sql"'"""
WIDE_VECTORS = "-mavx2" if platform.machine() == "x86_64" else ""

WORKLOADS = {
    # These take about a second bare.
    "small-blocks": Workload(f"small_blocks.c {SMALL_BLOCKS} 10000", BOTH_MODES_AND_OFF),
    "containers": Workload("containers.cpp 6000000", BOTH_MODES_AND_OFF),
    "cpython": Workload("{python} {workloads}/json_round_trips.py 200", BOTH_MODES_AND_OFF),
    "sqlite": Workload(f"sqlite3 -init /dev/null :memory: {QUERIES * 3}", BOTH_MODES),
    "scalar-stencil": Workload("stencil.c 10000", BOTH_MODES_AND_OFF, "-fno-tree-vectorize"),
    "vector-stencil": Workload("stencil.c 35000", (*BOTH_MODES, "none"), f"-O3 {WIDE_VECTORS}"),
    "lammps": Workload(f"{MELT} 400", (*BOTH_MODES, "gperftools", "native-triggers")),
    "phases": Workload("phases.c 264 16", UNDER_VALGRIND),
    "system-calls": Workload("system_calls.c 1300000", UNDER_VALGRIND),
    "mappings": Workload("mappings.c 200000", (*UNDER_VALGRIND, "native-mode")),
    "churn-1": threaded(f"threads.c {CHURN_FOR_A_CORE} 1", WITHOUT_VALGRIND_AND_OFF),
    "churn-2": threaded(f"threads.c {CHURN_FOR_A_CORE} 2", WITHOUT_VALGRIND_AND_OFF),
    "churn-64": threaded(f"threads.c {2 * CHURN_FOR_A_CORE // 64} 64", WITHOUT_VALGRIND_AND_OFF),
    "producer-consumer": threaded("producer_consumer.c 12000000", WITHOUT_VALGRIND),
    "growing-heap": threaded("growing_heap.c 3000000", WITHOUT_VALGRIND),
    "openmp": threaded("openmp_columns.cpp 50 2", WITHOUT_VALGRIND, "-fopenmp"),
    "redis": Workload(
        "redis-server --io-threads 2 --io-threads-do-reads yes",
        WITHOUT_VALGRIND,
        is_threaded=True,
        # The threads spin until each batch is done. With few clients the batches are short, and on
        # few cores the throughput would show only the scheduler.
        redis_load="-t set,get -c 500 -n 60000 -r 100000 -d 100",
    ),
    "waiting-small-blocks": waiting(f"small_blocks.c {SMALL_BLOCKS} 10000"),
    "waiting-containers": waiting("containers.cpp 6000000"),
    # Massif would take a minute over a second of these.
    "threads": threaded("threads.c 5000000 4", BOTH_MODES),
    "math-library": Workload("math_library.c 12000000", UNDER_VALGRIND),
    # These test a particular size, so a longer run would measure something else.
    "stacks": Workload("stacks.c 250000 0", (*BOTH_MODES, "gperftools")),
    "million-blocks": Workload("small_blocks.c 1000000 1000000", UNDER_VALGRIND),
    "growing-buffer": Workload("growing_buffer.c 4000 1024", UNDER_VALGRIND),
    "snapshots": Workload(f"stacks.c 20000 {SNAPSHOTS}", ("bare", "tool", "native-mode")),
    "true": Workload("/bin/true", TOOL_AND_MASSIF),
    "cc1": Workload("{cc1} -quiet -O1 {workloads}/compiler_input.c -o /dev/null", UNDER_VALGRIND),
    # The rest are yardsticks for single targets.
    "one-snapshot": Workload("stacks.c 20000 1", TOOL_ALONE),
    "wide-snapshots": Workload(f"stacks.c 100000 {SNAPSHOTS}", TOOL_ALONE),
    "one-wide-snapshot": Workload("stacks.c 100000 1", TOOL_ALONE),
    "few-small-blocks": Workload(f"small_blocks.c {SMALL_BLOCKS // 100} 10000", TOOL_ALONE),
    "lammps-set-up": Workload(f"{MELT} 0", ("bare", "native-mode", "native-triggers")),
    **{
        f"{prefix}{name}": Workload(f"inspection.c {blocks} {count} {shape}", EITHER_MODE)
        for name, (blocks, inspections, shape) in INSPECTED_HEAPS.items()
        for prefix, count in (("inspected-", inspections), ("uninspected-", 0))
    },
    "spinner": Workload("spinner.c 500", ("none-fair", "tool")),
}
