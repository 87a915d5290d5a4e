"""Counts the wrong verdicts on real runs that request no snapshots.

    PYTHONPATH=tests/integration python3 tests/bench/growth_over_time.py [RUNS_OF_A_SHAPE [SEED]]
"""

import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

import harness

GROWING = ("creep", "creep_in_noise", "doubling", "extend_older", "every_tenth", "zero_bytes",
           "late", "many_stacks")
STEADY = ("noise", "warm_up", "jump", "last_buffer", "sawtooth", "transfer", "replacement")
TURNS_IN_A_RUN = 100_000_000


def verdict_of(program: Path, shape: str, steps: int, time_unit: str) -> str:
    profile = program.with_suffix(".hsp")
    profile.unlink(missing_ok=True)
    harness.run(harness.heapscope_command(
        "run", f"--time-unit={time_unit}", "--heapscope-out-file=none", f"--profile-file={profile}",
        program, shape, steps, TURNS_IN_A_RUN // steps))
    answer = harness.run(harness.heapscope_command("growth", "--json", profile))
    return str(json.loads(answer.stdout)["verdict"])


def count_mistakes(program: Path, time_unit: str, runs: int, seed: int) -> None:
    chance = random.Random(seed)
    for right, shapes in (("steady", STEADY), ("growing", GROWING)):
        mistakes: Counter[str] = Counter()
        for shape in shapes * runs:
            verdict = verdict_of(program, shape, int(30 * 100 ** chance.random()), time_unit)
            if verdict != right:
                mistakes[f"{shape} called {verdict}"] += 1
        print(f"--time-unit={time_unit}: {mistakes.total()} of {runs * len(shapes)} {right} runs "
              f"are wrong {dict(mistakes)}", flush=True)


def main() -> None:
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 5
    seed = int(sys.argv[2]) if len(sys.argv) > 2 else 1
    with tempfile.TemporaryDirectory() as folder:
        program = harness.compile_once(Path(folder), "growth_shapes", "-DNVALGRIND")
        for time_unit in ("i", "ms"):
            count_mistakes(program, time_unit, runs, seed)


if __name__ == "__main__":
    main()
