"""The speed and memory that heapscope is held to."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from catalog import SNAPSHOTS, WORKLOADS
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

    def is_met_by(self, value: float) -> bool:
        return value >= self.limit if self.is_minimum else value <= self.limit


def ratio(field: str, one: tuple[str, str], other: tuple[str, str]) -> Figure:
    return lambda results: float(getattr(results[one], field) / getattr(results[other], field))


def faster(work: str, rival: str, times: float, profiler: str = "heapscope") -> Target:
    figure = ratio("seconds", (work, rival), (work, profiler))
    return Target(work, f"speed of {profiler} against {rival}", figure, times, is_minimum=True)


def time_within(work: str, rival: str, times: float, profiler: str = "heapscope") -> Target:
    figure = ratio("seconds", (work, profiler), (work, rival))
    return Target(work, f"time of {profiler} against {rival}", figure, times)


def main_loop_within(work: str, times: float) -> Target:
    """The loop's time is the difference from a run without steps."""

    def loop(results: Results, profiler: str) -> float:
        return results[work, profiler].seconds - results[f"{work}-set-up", profiler].seconds

    def figure(results: Results) -> float:
        return loop(results, "preload") / loop(results, "native")

    return Target(work, "main loop's time of preload against native", figure, times)


def memory_within(work: str, times: float) -> Target:
    figure = ratio("peak_bytes", (work, "heapscope"), (work, "Massif"))
    return Target(work, "peak memory against Massif", figure, times)


def snapshot_costs(work: str, baseline: str) -> list[Target]:
    def each(field: str, scale: float) -> Figure:
        def figure(results: Results) -> float:
            many, one = (getattr(results[name, "heapscope"], field) for name in (work, baseline))
            return float(many - one) * scale / (SNAPSHOTS - 1)

        return figure

    return [
        Target(work, "microseconds a snapshot", each("seconds", 1e6), 10),
        Target(work, "bytes of profile a snapshot", each("profile_bytes", 1), 64),
    ]


def run_under(profiler: str) -> list[str]:
    return [name for name, workload in WORKLOADS.items() if profiler in workload.profilers]


CHURN = ("small-blocks", "containers")
STENCILS = ("scalar-stencil", "vector-stencil")
AGAINST_MASSIF = [work for work in run_under("Massif") if work != "snapshots"]
SPEED_UPS = {
    **dict.fromkeys(CHURN, 3.5),
    **dict.fromkeys(("cpython", "stacks", "scalar-stencil"), 2),
    "lammps": 1.3,
}
MEMORY_SHARES = {"million-blocks": 0.75}

TARGETS = [
    *(faster(work, "Massif", SPEED_UPS.get(work, 1)) for work in AGAINST_MASSIF),
    *(faster(work, "heaptrack", 1) for work in CHURN),
    *(time_within(work, "none", 1.2) for work in CHURN),
    time_within("cpython", "none", 1),
    *(time_within(work, "none", 1, "heapscope-off") for work in run_under("heapscope-off")),
    time_within("spinner", "none-fair", 2),
    *(memory_within(work, MEMORY_SHARES.get(work, 1)) for work in AGAINST_MASSIF),
    *snapshot_costs("snapshots", "one-snapshot"),
    *snapshot_costs("wide-snapshots", "one-wide-snapshot"),
    Target(
        "small-blocks",
        "profile size against a hundredth of the allocations",
        ratio("profile_bytes", ("small-blocks", "heapscope"), ("few-small-blocks", "heapscope")),
        3,
    ),
    *(faster(work, "heaptrack", 2, "preload") for work in (*CHURN, "stacks", "threads", "cpython")),
    time_within("cpython", "native", 2, "preload"),
    *(time_within(work, "native", 1.05, "preload") for work in STENCILS),
    main_loop_within("lammps", 1.05),
    *(time_within(work, "native", 1.5, "preload-off") for work in CHURN),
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
