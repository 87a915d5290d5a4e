"""The results as Markdown."""

import statistics
from collections.abc import Sequence

from catalog import PROFILERS, WORKLOADS
from runner import Results
from targets import TARGETS, Target

Figures = Sequence[tuple[Target, float]]


def section(name: str, text: str) -> str:
    return f"\n### {name}\n\n{text}" if text else ""


def table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows]) if rows else ""


def ratio_table(rounds: Sequence[Results], field: str, base: str, unit: str, size: float) -> str:
    """One column of absolute figures, and the other profilers as multiples of it."""
    samples = {run: [getattr(results[run], field) for results in rounds] for run in rounds[0]}
    values = {run: statistics.median(sample) for run, sample in samples.items()}
    works = [work for work in WORKLOADS if values.get((work, base))]
    others = [
        name
        for name in PROFILERS
        if name != base and any(values.get((work, name)) for work in works)
    ]

    def cell(work: str, name: str) -> str:
        if not values.get((work, name)):
            return ""
        pairs = zip(samples[work, name], samples[work, base])
        return f"{statistics.median(one / other for one, other in pairs):.2f}"

    def row(work: str) -> list[str]:
        return [work, f"{values[work, base] / size:.2f}", *(cell(work, name) for name in others)]

    return table(["Workload", f"{base}, {unit}", *others], [row(work) for work in works])


def runs_beside(rounds: Sequence[Results], rival: str, profiler: str) -> list[Results]:
    """Only the runs of these two, on the workloads that the rival ran."""
    works = {work for work, name in rounds[0] if name == rival}
    runs = [run for run in rounds[0] if run[0] in works and run[1] in (rival, profiler)]
    return [{run: results[run] for run in runs} for results in rounds]


def synchronisation_table(rounds: Sequence[Results]) -> str:
    rows = []
    for run in rounds[0]:
        counts = [count for results in rounds if (count := results[run].synchronisations)]
        if counts:
            figures = [
                [count.allocations / 1e6 for count in counts],
                [count.merges * 1e6 / count.allocations for count in counts],
                [count.share_renewals * 1e6 / count.allocations for count in counts],
            ]
            rows.append([run[0], *(f"{statistics.median(sample):.2f}" for sample in figures)])
    return table(["Workload", "Allocations, millions", "Merges", "Share renewals"], rows)


def figure_table(figures: Figures) -> str:
    rows = [
        [target.work, target.meaning, f"{value:.2f}"]
        for target, value in figures
        if target.is_listed
    ]
    return table(["Workload", "Figure", "Measured"], rows, 2)


def target_table(figures: Figures) -> str:
    rows = [
        [
            target.work,
            target.meaning,
            f"at {'least' if target.is_minimum else 'most'} {target.limit:g}",
            f"{value:.2f}",
            "met" if target.is_met_by(value) else "**missed**",
        ]
        for target, value in figures
    ]
    left_out = len(TARGETS) - len(figures)
    note = f"\n{left_out} targets were not measured.\n" if left_out else ""
    return table(["Workload", "Figure", "Target", "Measured", "Verdict"], rows, 3) + note


def report(conditions: str, rounds: Sequence[Results], figures: Figures) -> str:
    """What was measured, with no verdict. A table without rows is left out."""
    sections = {
        "Time, as a multiple of bare": ratio_table(rounds, "seconds", "bare", "s", 1),
        "Massif's time, as a multiple of the tool's": ratio_table(
            runs_beside(rounds, "Massif", "tool"), "seconds", "tool", "s", 1
        ),
        "Throughput, as a multiple of bare": ratio_table(
            rounds, "throughput", "bare", "1,000 requests/s", 1000
        ),
        "Synchronisations of native mode, in a million allocations": synchronisation_table(rounds),
        "Peak memory, as a multiple of bare": ratio_table(
            rounds, "peak_bytes", "bare", "MiB", 2**20
        ),
        "Output, as a multiple of Massif's": ratio_table(
            rounds, "output_bytes", "Massif", "KiB", 2**10
        ),
        "Other figures": figure_table(figures),
    }
    return conditions + "\n" + "".join(section(name, text) for name, text in sections.items())


def verdicts(figures: Figures) -> str:
    return section("Targets", target_table(figures))
