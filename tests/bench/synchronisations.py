"""Reads from a profile how often the threads of native mode had to synchronise."""

import re
from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class Synchronisations:
    allocations: int
    merges: int
    share_renewals: int


def count_synchronisations(dump: str) -> Synchronisations:
    """`heapscope dump` shows each state as its changes, so their sums are the last state."""
    totals: Counter[str] = Counter()
    for changes in re.findall(r"^  (?:gauges|site \d+) (.*)", dump, re.MULTILINE):
        for name, change in re.findall(r"(\w+)=([-+]\d+)", changes):
            totals[name] += int(change)
    return Synchronisations(totals["allocated_blocks"], totals["merges"], totals["share_renewals"])
