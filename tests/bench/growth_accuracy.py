"""Counts the wrong growth verdicts on real runs of seeded programs.

    PYTHONPATH=tests/integration python3 tests/bench/growth_accuracy.py [OPTION]...

Half of the runs are healthy. A false alarm is a healthy run that is called growing. A miss is a
leaking run that is not called growing, or whose first cause is not the guilty function.
workloads/families.h describes the programs.
"""

import argparse
import contextlib
import hashlib
import itertools
import json
import random
import re
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import harness
from tables import table

WORKLOADS = Path(__file__).resolve().parent / "workloads"
FAMILIES = {
    "plain": ("cache", "queue", "timers", "regrid", "population"),
    "container": ("sessions", "particles", "snapshots", "graph", "logstore", "connections"),
    "application": ("interpreter", "scheduler", "editor", "broker", "solver"),
    "held-out": ("database", "renderer", "router", "tracker", "compiler"),
}
SITES = (1, 10, 100, 1000)
STEPS = (30, 100, 300, 1000)
# The program's START, and the value of --record-from-start.
RECORDINGS = {
    "cold": ("cold", "yes"),
    "warm, from the start": ("warm", "yes"),
    "after filling": ("warm", "no"),
}
LEAKS = ("none", "own", "shared")
# Runs with more sites times steps than this are drawn less often.
COSTLY = 100_000
# The exit status of a program whose seed does not give a clear enough shared leak.
UNFIT_SEED = 3
SEEDS_TO_TRY = 50


@dataclass(frozen=True)
class Case:
    family: str
    sites: int
    steps: int
    seed: int
    recording: str
    leak: str

    def arguments(self) -> list[str]:
        start, _ = RECORDINGS[self.recording]
        return [self.family, str(self.sites), str(self.steps), str(self.seed), start, self.leak]

    def recording_option(self) -> str:
        _, from_start = RECORDINGS[self.recording]
        return f"--record-from-start={from_start}"


@dataclass(frozen=True)
class Outcome:
    case: Case
    profile: Path
    guilty: str
    verdict: str
    first_cause: str

    def mistake(self) -> str | None:
        if self.case.leak == "none":
            return {"growing": "false alarm", "undecided": "undecided"}.get(self.verdict)
        is_named = re.search(rf"\b{self.guilty}\b", self.first_cause)
        return None if self.verdict == "growing" and is_named else "miss"


def draw_case(families: Sequence[str], seed: int, index: int) -> Case:
    """A case does not depend on --runs, so a longer benchmark reuses a shorter one's profiles."""
    chance = random.Random(f"{seed} {index}")
    shapes = list(itertools.product(SITES, STEPS))
    weights = [min(1, (COSTLY / (sites * steps)) ** 0.5) for sites, steps in shapes]
    sites, steps = chance.choices(shapes, weights)[0]
    return Case(
        family=families[index // 2 % len(families)],
        sites=sites,
        steps=steps,
        seed=chance.randrange(10**9),
        recording=chance.choice(list(RECORDINGS)),
        leak=chance.choice(LEAKS[1:]) if index % 2 else "none",
    )


class Bench:
    """Records and judges cases. It reuses the profiles that it finds under `folder`."""

    def __init__(self, folder: Path, families: str, valgrind: bool, keep: bool) -> None:
        source = WORKLOADS / f"{families.replace('-', '_')}_families.cpp"
        # Profiles of an older version of the program must not be reused.
        inputs = (source, *sorted(WORKLOADS.glob("*.h")))
        version = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()[:8]
        self.folder = folder.resolve() / f"{families}-{version}"
        self.program = harness.compile_once(
            self.folder, str(source), "-std=c++20", "-O2", "-Wall", "-Wextra", "-Werror")
        self.valgrind = valgrind
        self.keep = keep

    def record(self, case: Case, profile: Path) -> dict[str, object]:
        """Returns the truth: the seed that was used, and the guilty function."""
        for seed in range(case.seed, case.seed + SEEDS_TO_TRY):
            profile.unlink(missing_ok=True)
            result = harness.run(harness.heapscope_command(
                "run", *([] if self.valgrind else ["--native"]), "--heapscope-out-file=none",
                f"--profile-file={profile}", case.recording_option(),
                self.program, *replace(case, seed=seed).arguments()), status=None, timeout=600)
            if result.returncode != UNFIT_SEED:
                break
        assert result.returncode == 0, f"{case} ended with {result.returncode}\n{result.stderr}"
        guilty = result.stdout.strip()
        assert bool(guilty) == (case.leak != "none"), f"{case} printed {guilty!r}"
        return {"seed": seed, "guilty": guilty}

    def judge(self, case: Case) -> Outcome:
        mode = "valgrind" if self.valgrind else "native"
        _, from_start = RECORDINGS[case.recording]
        profile = self.folder / f"{'-'.join([*case.arguments(), from_start, mode])}.hsp"
        truth_file = profile.with_suffix(".json")
        # The truth is written last, so an interrupted recording is made again.
        if not (profile.exists() and truth_file.exists()):
            truth_file.unlink(missing_ok=True)
            truth_file.write_text(json.dumps(self.record(case, profile)))
        truth = json.loads(truth_file.read_text())
        answer = json.loads(
            harness.run(harness.heapscope_command("growth", "--json", profile)).stdout)
        causes = answer["causes"]
        outcome = Outcome(replace(case, seed=truth["seed"]), profile, truth["guilty"],
                          answer["verdict"], (causes[0]["function"] or "?") if causes else "")
        if not self.keep:
            profile.unlink()
        return outcome


def describe(outcome: Outcome) -> str:
    case = outcome.case
    guilty = f", guilty {outcome.guilty}" if outcome.guilty else ""
    return (f"{outcome.mistake()}: {' '.join(case.arguments())} ({case.recording_option()}) "
            f"{outcome.profile}: {outcome.verdict}, first cause {outcome.first_cause or 'none'}"
            f"{guilty}")


def row(name: object, outcomes: Sequence[Outcome]) -> list[str]:
    healthy = sum(outcome.case.leak == "none" for outcome in outcomes)
    leaking = len(outcomes) - healthy

    def cell(mistake: str, runs: int) -> str:
        count = sum(outcome.mistake() == mistake for outcome in outcomes)
        return f"{count} of {runs} ({count / runs:.1%})" if runs else ""

    return [str(name), cell("false alarm", healthy), cell("undecided", healthy),
            cell("miss", leaking)]


def report(families: Sequence[str], outcomes: Sequence[Outcome]) -> str:
    groupings: dict[str, Sequence[object]] = {
        "family": families, "sites": SITES, "steps": STEPS, "recording": list(RECORDINGS),
        "leak": LEAKS,
    }
    tables = []
    for field, values in groupings.items():
        rows = [
            row(value, [outcome for outcome in outcomes if getattr(outcome.case, field) == value])
            for value in values
        ]
        if field == "family":
            rows.append(row("all", outcomes))
        header = [field.capitalize(), "False alarms", "Healthy runs called undecided", "Misses"]
        tables.append(table(header, rows))
    return "\n".join(tables)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=200, help="how many runs [200]")
    parser.add_argument("--seed", type=int, default=1, help="decides all the runs [1]")
    parser.add_argument("--jobs", type=int, default=1, help="how many runs at once [1]")
    parser.add_argument("--families", choices=FAMILIES, default="plain",
                        help="never tune the verdict on the held-out ones [plain]")
    parser.add_argument("--valgrind", action="store_true",
                        help="record with the Valgrind tool instead of native mode")
    parser.add_argument("--keep", type=Path, metavar="DIR",
                        help="keep the profiles here, and reuse them; empty it when the "
                        "recorder changes")
    parser.add_argument("--verbose", action="store_true", help="print a line for each wrong run")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    families = FAMILIES[options.families]
    cases = [draw_case(families, options.seed, index) for index in range(options.runs)]
    outcomes = []
    with contextlib.ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        bench = Bench(folder, options.families, options.valgrind, keep=bool(options.keep))
        pool = stack.enter_context(ThreadPoolExecutor(options.jobs))
        for outcome in pool.map(bench.judge, cases):
            outcomes.append(outcome)
            if options.verbose and outcome.mistake():
                print(describe(outcome), flush=True)
    if options.verbose:
        print()
    print(report(families, outcomes), end="")


if __name__ == "__main__":
    main()
