"""Compares heapscope with other profilers, and checks its targets.

Prints Markdown. Exit status: 0 if every measured target is met, 1 if not, 2 if a run failed.
"""

import argparse
import os
import platform
import re
import statistics
import sys
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from catalog import ATTACH, FORMER_NAMES, PROFILERS, STEPS, WORKLOADS
from processes import BenchError, execute
from runner import HERE, Results, Runner
from tables import report, verdicts
from targets import evaluate

DOCUMENT = HERE.parents[1] / "docs/performance.md"
BEGIN, END = "<!-- begin results -->\n", "<!-- end results -->\n"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--valgrind", type=Path, required=True, help="the Valgrind built against")
    for option, names in (("--workloads", list(WORKLOADS)), ("--profilers", list(PROFILERS))):
        parser.add_argument(
            option,
            nargs="+",
            type=lambda name: FORMER_NAMES.get(name, name),
            choices=names,
            default=names,
            metavar="NAME",
            help=", ".join(names),
        )
    parser.add_argument("--repeats", type=int, default=3, help="runs of each pair [3]")
    parser.add_argument(
        "--cpu-time", action="store_true", help="user plus system time, for a busy machine"
    )
    parser.add_argument(
        "--update-docs", action="store_true", help=f"also write the figures to {DOCUMENT.name}"
    )
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def installed(runner: Runner, commands: Mapping[str, str], chosen: Collection[str]) -> list[str]:
    names = []
    for name, command in commands.items():
        if name not in chosen:
            continue
        if program := runner.missing_program(command):
            print(f"bench: {name} is left out: {program} is not installed", file=sys.stderr)
        else:
            names.append(name)
    return names


def measure_all(runner: Runner, arguments: argparse.Namespace) -> list[Results]:
    """The profilers take turns, so that a change in the machine's speed affects them alike."""
    commands = {name: workload.command for name, workload in WORKLOADS.items()}
    profilers = installed(runner, PROFILERS | {name: ATTACH for name in STEPS}, arguments.profilers)
    runs = [
        (work, profiler)
        for work in installed(runner, commands, arguments.workloads)
        for profiler in profilers
        if profiler in WORKLOADS[work].profilers
    ]
    rounds: list[Results] = [{} for _ in range(arguments.repeats)]
    for repeat, results in enumerate(rounds, 1):
        for work, profiler in runs:
            sample = results[work, profiler] = runner.measure(work, profiler)
            progress = f"{repeat}/{arguments.repeats} {work}, {profiler}: {sample.seconds:.3f} s"
            print(progress, file=sys.stderr)
    return rounds


def spread_of(rounds: list[Results], run: tuple[str, str]) -> float:
    seconds = [results[run].seconds for results in rounds]
    return max(seconds) / min(seconds) - 1 if min(seconds) > 0 else 0


def describe_conditions(arguments: argparse.Namespace, rounds: list[Results]) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    valgrind = execute([str(arguments.valgrind), "--version"], HERE).strip()
    clock = "CPU" if arguments.cpu_time else "wall-clock"
    spread = statistics.median([spread_of(rounds, run) for run in rounds[0]] or [0])
    return (
        f"Medians of {arguments.repeats} rounds, in {clock} time, with {valgrind} on "
        f"{model[1] if model else platform.machine()} ({os.cpu_count()} cores).\n"
        f"The slowest run of a command typically took {spread:.0%} longer than its fastest."
    )


def update_document(text: str) -> None:
    before, _, rest = DOCUMENT.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise BenchError(f"{DOCUMENT} lacks the lines {BEGIN.strip()} and {END.strip()}")
    DOCUMENT.write_text(before + BEGIN + text + END + after)


def main() -> int:
    arguments = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="heapscope-bench-") as scratch:
            build, valgrind = arguments.build.resolve(), arguments.valgrind.absolute()
            runner = Runner(build, valgrind, Path(scratch), arguments.cpu_time)
            rounds = measure_all(runner, arguments)
        figures = evaluate(rounds)
        text = report(describe_conditions(arguments, rounds), rounds, figures)
        print(text + verdicts(figures), end="")
        if arguments.update_docs:
            update_document(text)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 2
    return 0 if all(target.is_met_by(value) for target, value in figures) else 1


if __name__ == "__main__":
    sys.exit(main())
