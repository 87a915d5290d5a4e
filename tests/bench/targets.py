"""The speed and memory that heapscope is held to."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from catalog import EITHER_MODE, INSPECTED_HEAPS, SNAPSHOTS, WORKLOADS
from runner import Results

Figure = Callable[[Results], float]


@dataclass(frozen=True)
class Target:
    work: str
    meaning: str
    # Raises KeyError if a run that it needs was left out.
    figure: Figure
    limit: float
    is_minimum: bool = False
    # No table of times or sizes shows this figure, so the report lists it.
    is_listed: bool = False

    def is_met_by(self, value: float) -> bool:
        return value >= self.limit if self.is_minimum else value <= self.limit


def ratio(field: str, one: tuple[str, str], other: tuple[str, str]) -> Figure:
    return lambda results: float(getattr(results[one], field) / getattr(results[other], field))


def faster(work: str, rival: str, times: float, profiler: str = "tool") -> Target:
    figure = ratio("seconds", (work, rival), (work, profiler))
    return Target(work, f"speed of {profiler} against {rival}", figure, times, is_minimum=True)


def time_within(work: str, rival: str, times: float, profiler: str = "tool") -> Target:
    figure = ratio("seconds", (work, profiler), (work, rival))
    return Target(work, f"time of {profiler} against {rival}", figure, times)


def main_loop_within(work: str, times: float, profiler: str) -> Target:
    """The loop's time is the difference from a run without steps."""

    def loop(results: Results, name: str) -> float:
        return results[work, name].seconds - results[f"{work}-set-up", name].seconds

    def figure(results: Results) -> float:
        return loop(results, profiler) / loop(results, "bare")

    return Target(
        work, f"main loop's time of {profiler} against bare", figure, times, is_listed=True
    )


def slowdown_within(work: str, other_work: str, times: float) -> Target:
    def slowdown(results: Results, name: str) -> float:
        return results[name, "native-mode"].seconds / results[name, "bare"].seconds

    def figure(results: Results) -> float:
        return slowdown(results, work) / slowdown(results, other_work)

    meaning = f"slowdown of native-mode against that of {other_work}"
    return Target(work, meaning, figure, times, is_listed=True)


def throughput_at_least(work: str, share: float) -> Target:
    figure = ratio("throughput", (work, "native-mode"), (work, "bare"))
    return Target(work, "throughput of native-mode against bare", figure, share, is_minimum=True)


def memory_within(work: str, times: float) -> Target:
    figure = ratio("peak_bytes", (work, "tool"), (work, "Massif"))
    return Target(work, "peak memory against Massif", figure, times)


def snapshot_costs(work: str, baseline: str) -> list[Target]:
    def each(field: str, scale: float) -> Figure:
        def figure(results: Results) -> float:
            many, one = (getattr(results[name, "tool"], field) for name in (work, baseline))
            return float(many - one) * scale / (SNAPSHOTS - 1)

        return figure

    return [
        Target(work, "microseconds a snapshot", each("seconds", 1e6), 10, is_listed=True),
        Target(work, "bytes of profile a snapshot", each("profile_bytes", 1), 64, is_listed=True),
    ]


def inspection_costs(profiler: str) -> list[Target]:
    def more(results: Results, heap: str, field: str) -> float:
        with_them = results[f"inspected-{heap}", profiler]
        without = results[f"uninspected-{heap}", profiler]
        return float(getattr(with_them, field) - getattr(without, field))

    def seconds(heap: str) -> Figure:
        return lambda results: more(results, heap, "seconds") / INSPECTED_HEAPS[heap][1]

    def target(heap: str, meaning: str, figure: Figure, limit: float) -> Target:
        return Target(f"inspected-{heap}", f"{meaning}, {profiler}", figure, limit, is_listed=True)

    return [
        target("list", "seconds for an inspection", seconds("list"), 5),
        target("graph", "seconds for an inspection", seconds("graph"), 5),
        target("graph", "bytes a block for an inspection",
               lambda results: more(results, "graph", "peak_bytes") / INSPECTED_HEAPS["graph"][0],
               24),
        target("graph", "time of an inspection against a tenth of the heap",
               lambda results: seconds("graph")(results) / seconds("small-graph")(results), 12),
    ]


def attach_costs(work: str) -> list[Target]:
    def pause_ms(results: Results) -> float:
        return results[work, "attached"].pause_seconds * 1000

    return [
        Target(work, "longest pause during an attach, ms", pause_ms, 50, is_listed=True),
        replace(time_within(work, "native-mode", 1.1, "attached"), is_listed=True),
        time_within(work, "bare", 1.1, "detached"),
    ]


def run_under(profiler: str) -> list[str]:
    return [name for name, workload in WORKLOADS.items() if profiler in workload.profilers]


CHURN = ("small-blocks", "containers")
STENCILS = ("scalar-stencil", "vector-stencil")
SHORT_RUNS = ("true", "cc1")
AGAINST_MASSIF = run_under("Massif")
SPEED_UPS = {
    **dict.fromkeys(CHURN, 3.5),
    **dict.fromkeys(("cpython", "stacks", "scalar-stencil"), 2),
    "lammps": 1.3,
    "true": 1.6,
    "cc1": 1.7,
}
MEMORY_SHARES = {
    **{work: 1.0 for work in AGAINST_MASSIF if work not in SHORT_RUNS},
    "million-blocks": 0.75,
}
NATIVE_MODE_SLOWDOWNS = {
    "small-blocks": 2.2,
    "containers": 1.6,
    "cpython": 1.7,
    **dict.fromkeys(STENCILS, 1.05),
    "churn-2": 3,
    "producer-consumer": 4,
    "growing-heap": 4,
}

TARGETS = [
    *(faster(work, "Massif", SPEED_UPS.get(work, 1)) for work in AGAINST_MASSIF),
    *(faster(work, "heaptrack", 1) for work in CHURN),
    *(time_within(work, "none", 1.2) for work in CHURN),
    time_within("cpython", "none", 1),
    *(time_within(work, "none", 1, "tool-off") for work in run_under("tool-off")),
    replace(time_within("spinner", "none-fair", 2), is_listed=True),
    *(memory_within(work, share) for work, share in MEMORY_SHARES.items()),
    *snapshot_costs("snapshots", "one-snapshot"),
    *snapshot_costs("wide-snapshots", "one-wide-snapshot"),
    *(target for profiler in EITHER_MODE for target in inspection_costs(profiler)),
    Target(
        "small-blocks",
        "profile size against a hundredth of the allocations",
        ratio("profile_bytes", ("small-blocks", "tool"), ("few-small-blocks", "tool")),
        3,
        is_listed=True,
    ),
    *(
        faster(work, "heaptrack", 2, "native-mode")
        for work in (*CHURN, "stacks", "threads", "cpython")
    ),
    *(
        time_within(work, "bare", times, "native-mode")
        for work, times in NATIVE_MODE_SLOWDOWNS.items()
    ),
    *(main_loop_within("lammps", 1.05, name) for name in ("native-mode", "native-triggers")),
    *(time_within(work, "bare", 1.5, "native-mode-off") for work in (*CHURN, "churn-2")),
    slowdown_within("churn-2", "churn-1", 1.3),
    slowdown_within("churn-64", "churn-2", 1.5),
    faster("openmp", "bare", 0.85, "native-mode"),
    throughput_at_least("redis", 0.85),
    *(target for work in run_under("attached") for target in attach_costs(work)),
]


def evaluate(rounds: Sequence[Results]) -> list[tuple[Target, float]]:
    """The targets whose runs were made, each with the median of its figure in each round."""
    figures = []
    for target in TARGETS:
        try:
            figures.append((target, statistics.median(map(target.figure, rounds))))
        except KeyError:
            continue
    return figures
