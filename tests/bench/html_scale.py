"""Makes the HTML report of 100,000 snapshots and 100,000 sites, and times its opening.

    PYTHONPATH=tests/integration python3 tests/bench/html_scale.py [FOLDER]

With FOLDER, the profile and the page are kept there.
"""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from browser import chromium, open_page
from harness import HEAPSCOPE, run
from profile_writer import ProfileWriter

SITES = 100_000
STEPS = 100_000
CHANGES_PER_STEP = 20
FUNCTIONS = 5_000
OPENINGS = 5


def write_profile(path: Path, sites: int, steps: int) -> Path:
    """Sites of like size rise and fall at random, beside one creep: little here compresses."""
    chance = random.Random(1)

    def frame(choices: int) -> str:
        number = chance.randrange(choices)
        return f"sim::Part{number % 97}::work_{number}(int) part{number % 97}.cpp:{number + 1}"

    writer = ProfileWriter()
    noise = [writer.site(*(frame(max(2, FUNCTIONS >> level)) for level in range(14)), "main m.c:9")
             for _ in range(sites - 1)]
    creep = writer.site("advance sim.c:12", "main m.c:9")
    held: dict[int, int] = {}

    def toggle(site: int) -> None:
        if site in held:
            writer.free(site, held.pop(site))
        else:
            writer.allocate(site, held.setdefault(site, chance.randrange(1, 4096)))

    for site in noise[::2]:
        toggle(site)
    for _ in range(steps):
        writer.allocate(creep, 4)
        for site in chance.sample(noise, CHANGES_PER_STEP - 1):
            toggle(site)
        writer.snapshot("step")
    return writer.save(path)


def make_page(folder: Path, sites: int, steps: int) -> Path:
    profile = write_profile(folder / f"{sites}.hsp", sites, steps)
    page = profile.with_suffix(".html")
    start = time.monotonic()
    run([HEAPSCOPE, "report", profile, "--html", page], timeout=600)
    print(f"{steps:,} snapshots, {sites:,} sites: a page of {page.stat().st_size / 1e6:.2f} MB, "
          f"made in {time.monotonic() - start:.1f} s")
    return page


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve()
        pages = [make_page(folder, 100, 100), make_page(folder, SITES, STEPS)]
        with chromium() as driver:
            rounds = [[open_page(driver, page) for page in pages] for _ in range(OPENINGS)]
            print(driver.find_element("id", "left-out").text)
    small, large = (statistics.median(seconds) for seconds in zip(*rounds))
    print(f"the large page opens in {large:.2f} s, {large / small:.1f} times the small one's time")


if __name__ == "__main__":
    main()
