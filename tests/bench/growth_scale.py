"""Times `heapscope growth` on 100,000 sites, 20 of which change in each step.

    PYTHONPATH=tests/integration python3 tests/bench/growth_scale.py
"""

import os
import random
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import HEAPSCOPE
from profile_writer import ProfileWriter

SITES = 100_000
CHANGES_PER_STEP = 20
STEPS = (10_000, 100_000)


def write_profiles(folder: Path) -> list[Path]:
    """Sites rise and fall at random, beside one creep. Each profile continues the one before."""
    chance = random.Random(1)
    writer = ProfileWriter()
    sites = [writer.site(f"fill_{n % 5000} fill.c:{n % 5000 + 1}",
                         f"solve_{n // 5000} solve.c:{n // 5000 + 1}", "main main.c:9")
             for n in range(SITES)]
    creep = writer.site("advance sim.c:12", "main main.c:9")
    held = [0] * SITES
    paths = []
    for step in range(1, STEPS[-1] + 1):
        writer.allocate(creep, 4)
        for site in chance.sample(sites, CHANGES_PER_STEP - 1):
            if held[site]:
                writer.free(site, held[site])
                held[site] = 0
            else:
                held[site] = chance.randrange(1, 4096)
                writer.allocate(site, held[site])
        writer.snapshot("step")
        if step in STEPS:
            paths.append(writer.save(folder / f"{step}.hsp"))
    return paths


def measure(profile: Path) -> tuple[float, float]:
    """The processor seconds and the peak resident megabytes of one run."""
    with subprocess.Popen([HEAPSCOPE, "growth", profile], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"heapscope growth failed on {profile}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        # In a child, because a command's peak memory includes that of the process that starts it.
        with ProcessPoolExecutor(1) as pool:
            profiles = pool.submit(write_profiles, Path(folder)).result()
        results = [min(measure(profile) for _ in range(3)) for profile in profiles]
    for steps, (seconds, megabytes) in zip(STEPS, results):
        print(f"{steps:,} snapshots: {seconds:.2f} s, {megabytes:.0f} MB")
    print(f"ten times the snapshots took {results[1][0] / results[0][0]:.1f} times as long")


if __name__ == "__main__":
    main()
