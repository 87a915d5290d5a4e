"""Reads a profile as docs/format.md describes it, apart from the product's reader."""

import struct
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

KINDS = {1: "automatic", 2: "requested", 3: "timed", 4: "checkpoint"}
GAUGES = (
    "time time_before_start wall_us extra stacks unrecorded_bytes unrecorded_blocks resident "
    "mapped profiler_mapped epoch processor_us whole_peak merges share_renewals "
    "peak_slack whole_peak_slack reserved program_resident program_files resident_peak "
    "resident_peak_slack"
).split()
COUNTERS = "bytes blocks allocated_bytes allocated_blocks temporary".split()
PARTS = "heap allocator mappings stacks files profiler other".split()
TOTALS = ["resident", "swapped", "reserved", *PARTS, "overhead", "pinned", "releasable", "duration"]
USES = "bytes blocks resident pinned".split()
ROOT_KINDS = "global thread-local stack register mapping lost cycle".split()
HEADER_BYTES = 36


class Location(NamedTuple):
    function: str
    file: str
    line: int


class Site(NamedTuple):
    stack: tuple[Location, ...]
    thread: int
    inherited: bool
    kind: str = "heap"
    unrecorded: bool = False

    @property
    def program_function(self) -> str:
        """The innermost one in a test program."""
        return next((x.function for x in self.stack if "tests/programs" in x.file), "")


class Deaths(NamedTuple):
    site: Site
    born: range  # of epochs
    blocks: int
    bytes: int


@dataclass
class State:
    kind: str
    name: str
    gauges: dict[str, int]
    sites: dict[Site, Counter[str]]
    unrecorded: dict[int, tuple[int, int]]
    record_bytes: int
    recording: bool
    deaths: list[Deaths] = field(default_factory=list)
    by_caller: dict[tuple[int, int], int] = field(default_factory=dict)  # by tag and size
    mappings: dict[Site, Counter[str]] = field(default_factory=dict)
    has_resident: bool = False
    is_sample: bool = False
    preexisting_frees: dict[int, int] = field(default_factory=dict)  # by usable size

    def mapped(self, kind: str = "mapping", counter: str = "bytes",
               inherited: bool = False) -> dict[str, int]:
        """By the program's function, leaving out zeros."""
        sums: Counter[str] = Counter()
        for site, counters in self.mappings.items():
            if (site.kind, site.inherited) == (kind, inherited):
                name = "unrecorded" if site.unrecorded else site.program_function
                sums[name] += counters[counter]
        return {name: value for name, value in sums.items() if value}

    def total(self, counter: str = "bytes", inherited: bool = False) -> int:
        return sum(c[counter] for site, c in self.sites.items() if site.inherited == inherited)

    def by_function(self, counter: str = "bytes", inherited: bool = False) -> dict[str, int]:
        """By the innermost function without its parameters, leaving out zeros."""
        sums: Counter[str] = Counter()
        for site, counters in self.sites.items():
            if site.inherited == inherited:
                sums[site.stack[0].function.split("(")[0]] += counters[counter]
        return {name: value for name, value in sums.items() if value}


class Root(NamedTuple):
    kind: str
    is_others: bool
    is_main_thread: bool
    name: str
    object: str
    place: Location
    mapper: Site | None
    thread: int
    thread_name: str
    totals: dict[str, int]  # bytes, blocks and sole_bytes


class Link(NamedTuple):
    site: Site
    class_name: str
    shape: str
    is_interior: bool
    blocks: int


class Holding(NamedTuple):
    site: Site
    root: Root
    path: tuple[Link, ...]  # from the root; the last link has these blocks
    bytes: int
    blocks: int


@dataclass
class Holders:
    problem: str = ""
    unseen: dict[str, int] = field(default_factory=dict)
    roots: list[Root] = field(default_factory=list)
    holdings: list[Holding] = field(default_factory=list)
    record_bytes: int = 0

    def of(self, function: str) -> list[Holding]:
        """For the program's function of this name, with any parameters. The largest first."""
        assert self.problem == ""
        found = [x for x in self.holdings if x.site.program_function.split("(")[0] == function]
        return sorted(found, key=lambda holding: -holding.bytes)


@dataclass
class Inspection:
    state: State
    reason: str
    is_explained: bool
    allocator: str
    totals: dict[str, int]
    sites: list[tuple[Site, dict[str, int]]]
    holders: Holders = field(default_factory=Holders)

    def use_of(self, function: str, kind: str = "heap") -> Counter[str]:
        sums: Counter[str] = Counter()
        for site, use in self.sites:
            if (site.program_function, site.kind) == (function, kind):
                sums.update(use)
        return sums


class Cursor:
    def __init__(self, data: bytes, position: int = 0) -> None:
        self.data, self.position = data, position

    def uint(self) -> int:
        value = shift = 0
        while True:
            byte = self.data[self.position]
            self.position += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def sint(self) -> int:
        value = self.uint()
        return (value >> 1) ^ -(value & 1)

    def text(self) -> str:
        length = self.uint()
        start, self.position = self.position, self.position + length
        return self.data[start:self.position].decode(errors="surrogateescape")

    def fields(self, names: list[str]) -> dict[str, int]:
        mask = self.uint()
        return {name: self.sint() if mask >> bit & 1 else 0 for bit, name in enumerate(names)}

    def items(self) -> range:
        return range(self.uint())

    def at_end(self) -> bool:
        return self.position == len(self.data)


def cohort(code: int, epoch: int) -> range:
    if code == 0:
        return range(1)
    bits, widths_back = divmod(code - 1, 5)
    width = 2**bits
    first = ((epoch - 1) // width - widths_back - 1) * width + 1
    assert first > 0
    return range(first, first + width)


@dataclass
class Profile:
    path: Path
    keys: dict[str, str] = field(default_factory=dict)
    arguments: list[str] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
    inspections: list[Inspection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    switches: list[bool] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)
    addresses: set[tuple[str, int]] = field(default_factory=set)  # with their object files
    callers: dict[int, Location] = field(default_factory=dict)  # innermost, by tag
    revision: int = 0
    end: str | None = None
    peak_position: int = 0
    was_being_thinned: bool = False

    def of_kind(self, kind: str) -> list[State]:
        return [state for state in self.states if state.kind == kind]

    @property
    def requested(self) -> list[State]:
        return self.of_kind("requested")

    @property
    def peak(self) -> State:
        return self.states[self.peak_position]

    @property
    def final(self) -> State:
        return self.states[-1]


def records(data: bytes) -> Iterator[tuple[int, Cursor, int]]:
    """Each whole record's type, payload and size."""
    position = 0
    while True:
        prefix = Cursor(data, position + 1)
        try:
            length = prefix.uint()
        except IndexError:
            return
        start = prefix.position + 1
        end = start + length
        if end + 4 > len(data):
            return
        assert data[prefix.position] == zlib.crc32(data[position:prefix.position]) & 0xFF
        assert struct.unpack_from("<I", data, end)[0] == zlib.crc32(data[start:end])
        yield data[position], Cursor(data[start:end]), end + 4 - position
        position = end + 4


class Reader:
    def __init__(self, path: Path) -> None:
        self.profile = Profile(path)
        self.strings = [""]
        self.frames: list[list[Location]] = []
        self.stacks: list[tuple[Location, ...]] = []
        self.sites: list[Site] = []
        self.mappings: dict[Site, Counter[str]] = {}

    def string(self, payload: Cursor) -> str:
        return self.strings[payload.uint()]

    def add(self, kind: int, payload: Cursor, size: int) -> None:
        self.profile.end = None
        if kind == 1:
            pairs = [(payload.text(), payload.text()) for _ in payload.items()]
            self.profile.keys = dict(pairs)
            self.profile.arguments = [value for key, value in pairs if key == "arg"]
        elif kind <= 5:
            first_frame = len(self.frames)
            for _ in payload.items():
                self.define(kind, payload)
            if not payload.at_end():
                self.profile.callers |= {payload.uint(): x[0] for x in self.frames[first_frame:]}
        elif kind == 6:
            self.add_state(payload, size)
        elif kind == 7:
            self.profile.switches.append(payload.uint() == 1)
        elif kind == 9:
            self.profile.notes.append(payload.text())
        elif kind == 10:
            self.profile.end = ["exit", "exec", "signal", "detach"][payload.uint() - 1]
        elif kind == 11:
            self.profile.titles.append(payload.text())
        elif kind == 12:
            self.mappings = self.changed(self.mappings, payload)
        elif kind == 13:
            reason = ["request", "step", "stop", "exit"][payload.uint() - 1]
            self.profile.inspections.append(Inspection(
                self.profile.final, reason, payload.uint() == 1, payload.text(),
                payload.fields(TOTALS), self.site_list(payload, USES)))
        elif kind == 14:
            self.profile.inspections[-1].holders = self.holders(payload, size)

    def root(self, p: Cursor) -> Root:
        kind, flags = ROOT_KINDS[p.uint()], p.uint()
        kind = "preexisting" if flags & 4 else kind
        return Root(kind, bool(flags & 1), bool(flags & 2), self.string(p), self.string(p),
                    Location(self.string(p), self.string(p), p.uint()),
                    self.sites[mapper - 1] if (mapper := p.uint()) else None,
                    p.uint(), self.string(p), p.fields(["bytes", "blocks", "sole_bytes"]))

    def holders(self, p: Cursor, size: int) -> Holders:
        problem, unseen = p.text(), p.fields(["unread_bytes", "threads_without_registers"])
        roots = [self.root(p) for _ in p.items()]
        paths: list[tuple[Link, ...]] = [()]
        for _ in p.items():
            paths.append((*paths[p.uint()], Link(
                self.sites[p.uint()], self.string(p), ["", "list", "tree"][p.uint()],
                bool(p.uint() & 1), p.uint())))
        holdings = [Holding(self.sites[p.uint()], roots[p.uint()], paths[p.uint()], p.uint(),
                            p.uint()) for _ in p.items()]
        assert p.at_end()
        return Holders(problem, unseen, roots, holdings, size)

    def site_list(self, payload: Cursor, names: list[str]) -> list[tuple[Site, dict[str, int]]]:
        entries, number = [], 0
        for _ in payload.items():
            number += payload.sint()
            entries.append((self.sites[number], payload.fields(names)))
        return entries

    def changed(self, before: dict[Site, Counter[str]],
                payload: Cursor) -> dict[Site, Counter[str]]:
        sites = dict(before)
        for site, changes in self.site_list(payload, COUNTERS):
            sites[site] = Counter(sites.get(site, {}))
            sites[site].update(changes)
        return sites

    def define(self, kind: int, p: Cursor) -> None:
        if kind == 2:
            self.strings.append(p.text())
        elif kind == 3:
            address = p.uint()
            self.profile.addresses.add((self.string(p), address))
            self.frames.append(
                [Location(self.string(p), self.string(p), p.uint()) for _ in p.items()]
            )
        elif kind == 4:
            self.stacks.append(tuple(x for _ in p.items() for x in self.frames[p.uint()]))
        else:
            stack, thread, flags = self.stacks[p.uint()], p.uint(), p.uint()
            what = {0: "heap", 2: "mapping", 4: "stack"}[flags & 6]
            self.sites.append(Site(stack, thread, bool(flags & 1), what, bool(flags & 8)))

    def add_state(self, payload: Cursor, size: int) -> None:
        states = self.profile.states
        kind, flags, name = KINDS[payload.uint()], payload.uint(), self.string(payload)
        gauges = payload.fields(GAUGES)
        for key, value in states[-1].gauges.items() if states else ():
            gauges[key] += value
        sites = self.changed(states[-1].sites if states else {}, payload)
        unrecorded = {payload.uint(): (payload.uint(), payload.uint()) for _ in payload.items()}
        if flags & 1:
            self.profile.peak_position = len(states)
        states.append(State(kind, name, gauges, sites, unrecorded, size, bool(flags & 2),
                            mappings=self.mappings, has_resident=bool(flags & 8),
                            is_sample=bool(flags & 16)))
        if not payload.at_end():
            self.add_frees(payload, states[-1])
        assert payload.at_end()

    def add_frees(self, p: Cursor, state: State) -> None:
        number = 0
        for _ in p.items():
            number += p.sint()
            for _ in p.items():
                born = cohort(p.uint(), state.gauges["epoch"])
                state.deaths.append(Deaths(self.sites[number], born, p.uint(), p.uint()))
        state.by_caller = {(p.uint(), p.uint()): p.sint() for _ in p.items()}
        if not p.at_end():
            state.preexisting_frees = {p.uint(): p.uint() for _ in p.items()}


def read(path: Path) -> Profile:
    data = path.read_bytes()
    magic, version, revision, begin, end, crc = struct.unpack_from("<8sIIQQI", data)
    assert (magic, version, crc) == (b"\x89HSP\r\n\x1a\n", 1, zlib.crc32(data[:32]))
    reader = Reader(path)
    reader.profile.revision = revision
    reader.profile.was_being_thinned = (begin, end) != (HEADER_BYTES, 0)
    for record in records(data[begin:end or None]):
        reader.add(*record)
    return reader.profile
