"""Times the reading commands on large inputs.

    PYTHONPATH=tests/integration python3 tests/bench/scale.py [massif] [ranks] [growth]
"""

import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import growth_scale
from harness import HEAPSCOPE
from profile_writer import ProfileWriter

MASSIF_BYTES = 100_000_000
RANK_STEPS = 1000
RANK_SITES = 1000


def measure(*command: object) -> tuple[float, float, float]:
    """Elapsed seconds, processor seconds and peak resident megabytes."""
    result = subprocess.run(["/usr/bin/time", "-f", "%e %U %S %M", *map(str, command)], check=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    elapsed, user, system, kibibytes = map(float, result.stderr.split()[-4:])
    return elapsed, user + system, kibibytes * 1024 / 1e6


def tree_lines(chance: random.Random, node: int, depth: int, size: int) -> Iterator[str]:
    """A tree of 20 levels that forks in every other one, with names as long as C++ makes them."""
    children = 0 if depth == 20 else 2 - depth % 2
    label = (f"0x{0x400000 + node:X}: solver::Level{node % 499}<double, std::allocator<double> >"
             f"::apply(std::vector<double> const&) (level.cpp:{node % 499 + 1})"
             if depth else "(heap allocation functions) malloc/new/new[], --alloc-fns, etc.")
    yield f"{' ' * depth}n{children}: {size} {label}\n"
    larger = size // 2 + chance.randrange(size // 8)
    shares = [larger, size - larger] if children == 2 else [size] * children
    for number, share in enumerate(shares):
        yield from tree_lines(chance, (2 * node + number) % 65521, depth + 1, share)


def write_massif(path: Path) -> None:
    chance = random.Random(1)
    with open(path, "w") as file:
        file.write("desc: --threshold=0 --detailed-freq=1\ncmd: ./sim\ntime_unit: i\n")
        number = 0
        while file.tell() < MASSIF_BYTES:
            size = 10**9 + chance.randrange(10**8)
            file.write(f"#-----------\nsnapshot={number}\n#-----------\ntime={number * 10**6}\n"
                       f"mem_heap_B={size}\nmem_heap_extra_B=0\nmem_stacks_B=0\n"
                       "heap_tree=detailed\n")
            file.writelines(tree_lines(chance, 1, 0, size))
            number += 1


def compare_with_ms_print(folder: Path) -> None:
    path = folder / "massif.out.1"
    write_massif(path)
    _, ours, megabytes = measure(HEAPSCOPE, "report", path)
    _, theirs, _ = measure("ms_print", path)
    print(f"a Massif file of {path.stat().st_size / 1e6:.0f} MB: report {ours:.2f} s and "
          f"{megabytes:.0f} MB, ms_print {theirs:.2f} s: {theirs / ours:.1f} times as fast")


def merge_ranks(folder: Path) -> None:
    chance = random.Random(1)
    history = ProfileWriter()
    sites = [history.site(f"fill_{n} fill.c:{n + 1}", "main main.c:9") for n in range(RANK_SITES)]
    for _ in range(RANK_STEPS):
        for site in chance.sample(sites, 20):
            history.allocate(site, chance.randrange(4096))
        history.snapshot("step")
    for rank in range(1000):
        writer = ProfileWriter(pid=rank + 1, rank=rank)
        writer.records += history.records[1:]
        writer.save(folder / f"{rank}.hsp")
        if rank + 1 in (100, 1000):
            elapsed, processor, megabytes = measure(HEAPSCOPE, "report", folder)
            print(f"{rank + 1} ranks of {RANK_STEPS} steps and {RANK_SITES} sites: {elapsed:.2f} s "
                  f"({processor:.2f} s of processor time), {megabytes:.0f} MB")


def main() -> None:
    parts: dict[str, Callable[[Path], None]] = {
        "massif": compare_with_ms_print, "ranks": merge_ranks,
        "growth": lambda _: growth_scale.main()}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
