"""Reads Massif's format strictly, and apart from the product's reader."""

import re
from dataclasses import dataclass, field
from pathlib import Path

SNAPSHOT = re.compile(
    r"#-{11}\nsnapshot=(\d+)\n#-{11}\ntime=(\d+)\nmem_heap_B=(\d+)\nmem_heap_extra_B=(\d+)\n"
    r"mem_stacks_B=(\d+)\nheap_tree=(empty|detailed|peak)\n((?: *n\d+: .*\n)*)"
)


@dataclass
class Node:
    bytes: int
    label: str
    children: list["Node"] = field(default_factory=list)

    def lines(self, indent: str = "") -> list[str]:
        """The tree without its addresses, which move with the preload's size."""
        own = f"{indent}{self.bytes} {re.sub('^0x[0-9A-F]+: ', '', self.label)}"
        return [own, *(line for child in self.children for line in child.lines(indent + " "))]


@dataclass
class Snapshot:
    time: int
    heap: int
    extra: int
    stacks: int
    kind: str
    tree: Node | None


@dataclass
class MassifFile:
    header: list[str]
    snapshots: list[Snapshot]

    @property
    def peak(self) -> Snapshot:
        (only,) = (snapshot for snapshot in self.snapshots if snapshot.kind == "peak")
        return only


def read_tree(lines: list[str], depth: int = 0) -> Node:
    match = re.fullmatch(" " * depth + r"n(\d+): (\d+) (.*)", lines.pop(0))
    assert match
    children = [read_tree(lines, depth + 1) for _ in range(int(match[1]))]
    return Node(int(match[2]), match[3], children)


def read(path: Path) -> MassifFile:
    *header, body = path.read_text(errors="surrogateescape").split("\n", 3)
    assert [line.split(":")[0] for line in header] == ["desc", "cmd", "time_unit"]
    snapshots: list[Snapshot] = []
    position = 0
    while position < len(body):
        match = SNAPSHOT.match(body, position)
        assert match and int(match[1]) == len(snapshots), body[position:][:200]
        lines = match[7].split("\n")[:-1]
        tree = None if match[6] == "empty" else read_tree(lines)
        assert not lines
        time, heap, extra, stacks = map(int, match.group(2, 3, 4, 5))
        snapshots.append(Snapshot(time, heap, extra, stacks, match[6], tree))
        position = match.end()
    return MassifFile(header, snapshots)
