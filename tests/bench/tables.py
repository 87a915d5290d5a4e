"""The results as Markdown."""

import statistics
from collections.abc import Sequence

from catalog import PROFILERS, WORKLOADS
from runner import Results
from targets import TARGETS, Target


def table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["--:"] * (len(header) - text_columns)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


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

    if not works:
        return f"Not shown: {base} was not run.\n"
    return table(["Workload", f"{base}, {unit}", *others], [row(work) for work in works])


def target_table(figures: Sequence[tuple[Target, float]]) -> str:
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


def report(
    conditions: str, rounds: Sequence[Results], figures: Sequence[tuple[Target, float]]
) -> str:
    sections = {
        "Time, as a multiple of native": ratio_table(rounds, "seconds", "native", "s", 1),
        "Peak memory, as a multiple of native": ratio_table(
            rounds, "peak_bytes", "native", "MiB", 2**20
        ),
        "Output, as a multiple of Massif's": ratio_table(
            rounds, "output_bytes", "Massif", "KiB", 2**10
        ),
        "Targets": target_table(figures),
    }
    return conditions + "\n" + "".join(f"\n### {name}\n\n{text}" for name, text in sections.items())
