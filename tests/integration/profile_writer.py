"""Writes profiles from docs/format.md alone, for inputs that a real run cannot cheaply give.

    writer = ProfileWriter(pid=7, args=["./sim"], rank=0)
    mesh = writer.site("refine mesh.c:12", "main main.c:3")
    writer.allocate(mesh, 4096)
    writer.snapshot("step")
    writer.save(folder / "heapscope.7.hsp")
"""

import struct
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

MAGIC = b"\x89HSP\r\n\x1a\n"
HEADER_BYTES = 36
PROCESS, STRINGS, FRAMES, STACKS, SITES, STATE, RECORDING, THREAD, NOTE, END = range(1, 11)
MAPPINGS, INSPECTION, HOLDERS = 12, 13, 14
EXIT, DETACH = 1, 4
AUTOMATIC, REQUESTED, TIMED, CHECKPOINT = range(1, 5)
GAUGES = ("time", "time_before_start", "wall_us", "extra_bytes", "stack_bytes", "unrecorded_bytes",
          "unrecorded_blocks", "resident_bytes", "mapped_bytes", "profiler_mapped_bytes",
          "epoch", "processor_us", "whole_peak_bytes", "merges", "share_renewals",
          "peak_slack_bytes", "whole_peak_slack_bytes", "reserved_bytes",
          "program_resident_bytes", "program_file_bytes", "resident_peak_bytes",
          "resident_peak_slack_bytes")
SITE_KINDS = {"heap": 0, "mapping": 2, "stack": 4}
REASONS = ("request", "step", "stop", "exit")
PARTS = ("heap", "allocator", "mappings", "stacks", "files", "profiler", "other")
INSPECTION_TOTALS = ("resident", "swapped", "reserved", *PARTS, "overhead", "pinned", "releasable",
                     "duration_us")
ROOT_KINDS = ("global", "thread-local", "stack", "register", "mapping", "lost", "cycle")
SHAPES = ("", "list", "tree")

Text = str | bytes


class Location(NamedTuple):
    function: Text
    file: Text = ""
    line: int = 0


class Frame(NamedTuple):
    locations: tuple[Location, ...]  # the innermost inlined function first
    object: Text = "/opt/sim"
    address: int | None = None


class Root(NamedTuple):
    kind: str
    name: Text = ""
    place: Location = Location("")
    object: Text = ""
    mapper: int | None = None
    thread: int = 0
    thread_name: Text = ""
    is_main_thread: bool = False
    is_others: bool = False
    shared_bytes: int = 0  # those of its bytes that another root leads to as well


class Link(NamedTuple):
    site: int
    blocks: int = 1
    shape: str = ""
    class_name: Text = ""
    is_interior: bool = False


class Holding(NamedTuple):
    site: int
    root: Root
    bytes: int
    blocks: int = 1
    links: Sequence[Link] = ()  # from the root inwards, and ending in that of these blocks


def uint(value: int) -> bytes:
    out = bytearray()
    while value >= 0x80:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


def sint(value: int) -> bytes:
    return uint((value << 1) ^ (value >> 63))


def optional(number: int | None) -> bytes:
    return uint(0 if number is None else number + 1)


def text(value: Text) -> bytes:
    data = value.encode() if isinstance(value, str) else value
    return uint(len(data)) + data


def fields(values: Sequence[int]) -> bytes:
    mask = sum(1 << bit for bit, value in enumerate(values) if value)
    return uint(mask) + b"".join(sint(value) for value in values if value)


def counted(items: Iterable[bytes]) -> bytes:
    listed = list(items)
    return uint(len(listed)) + b"".join(listed)


def site_list(by_site: Mapping[int, Sequence[int]]) -> bytes:
    sites = list(by_site)
    return counted(sint(site - before) + fields(by_site[site])
                   for before, site in zip([0, *sites], sites))


def header(version: int = 1, revision: int = 0, begin: int = HEADER_BYTES, end: int = 0) -> bytes:
    body = MAGIC + struct.pack("<IIQQ", version, revision, begin, end)
    return body + struct.pack("<I", zlib.crc32(body))


def record_prefix(record_type: int, length: int) -> bytes:
    prefix = bytes([record_type]) + uint(length)
    return prefix + bytes([zlib.crc32(prefix) & 0xFF])


def record(record_type: int, payload: bytes) -> bytes:
    crc = struct.pack("<I", zlib.crc32(payload))
    return record_prefix(record_type, len(payload)) + payload + crc


def parse_frame(description: str) -> Frame:
    """`function`, or `function file:line`."""
    function, _, place = description.rpartition(" ")
    file, _, line = place.rpartition(":")
    if function and file and line.isdigit():
        return Frame((Location(function, file, int(line)),))
    return Frame((Location(description),))


class ProfileWriter:
    """One process. Further keyword arguments are process keys; `None` leaves one out."""

    def __init__(self, pid: int = 100, args: Sequence[Text] = ("./sim",),
                 **keys: Text | int | None) -> None:
        defaults: dict[str, Text | int | None] = {
            "pid": pid, "run": "run-1", "origin": "root", "engine": "valgrind", "time_unit": "i",
            "start_unix_us": 1_700_000_000_000_000 + pid, "measures": "heap"}
        pairs = [(key, str(value) if isinstance(value, int) else value)
                 for key, value in {**defaults, **keys}.items() if value is not None]
        pairs += [("arg", arg) for arg in args]
        self.records = [record(PROCESS, counted(text(key) + text(value) for key, value in pairs))]
        self._strings: dict[Text, int] = {"": 0}
        self._frames: dict[Frame, int] = {}
        self._inherited: list[bool] = []
        self._outside_heap: set[int] = set()
        self._changes: dict[int, list[int]] = {}
        self._mapping_changes: dict[int, list[int]] = {}
        self._preexisting_frees: list[bytes] = []
        self.end_reason = EXIT
        self._gauges = dict.fromkeys(GAUGES, 0)
        self._live_bytes = 0
        self._peak_bytes = 0

    def add(self, record_type: int, payload: bytes) -> None:
        self.records.append(record(record_type, payload))

    def site(self, *frames: str | Frame, thread: int = 1, inherited: bool = False,
             kind: str = "heap", unrecorded: bool = False) -> int:
        """A new site with this stack, innermost frame first."""
        stack = counted(uint(self._frame(frame)) for frame in frames)
        number = len(self._inherited)
        self.add(STACKS, counted([stack]))
        flags = inherited | SITE_KINDS[kind] | unrecorded << 3
        self.add(SITES, counted([uint(number) + uint(thread) + uint(flags)]))
        if kind != "heap":
            self._outside_heap.add(number)
        self._inherited.append(inherited)
        return number

    def change(self, site: int, *counters: int) -> None:
        """Adds to the site's counters, in the format's order."""
        in_heap = site not in self._outside_heap
        pending = (self._changes if in_heap else self._mapping_changes).setdefault(site, [0] * 5)
        for position, value in enumerate(counters):
            pending[position] += value
        if in_heap and not self._inherited[site]:
            self._live_bytes += counters[0]

    def allocate(self, site: int, size: int, blocks: int = 1) -> None:
        """`size` is that of all the blocks together."""
        totals = () if self._inherited[site] else (size, blocks)
        self.change(site, size, blocks, *totals)

    def free(self, site: int, size: int, blocks: int = 1, temporary: int = 0) -> None:
        self.change(site, -size, -blocks, 0, 0, temporary)

    def free_preexisting(self, usable_size: int, blocks: int = 1) -> None:
        self._preexisting_frees.append(uint(usable_size) + uint(blocks))

    def snapshot(self, name: Text = "", kind: int = REQUESTED, recording: bool = True,
                 flags: int = 0, **gauges: int) -> None:
        """Writes a state. Gauges are values; time moves on by itself unless it is given."""
        now = {**self._gauges, "time": self._gauges["time"] + 1000,
               "wall_us": self._gauges["wall_us"] + 1000, **gauges}
        is_peak = self._live_bytes > self._peak_bytes
        self._peak_bytes = max(self._peak_bytes, self._live_bytes)
        flags |= is_peak | recording << 1 | ("resident_bytes" in gauges) << 2
        if "program_resident_bytes" in gauges:
            flags |= 8
            now["resident_peak_bytes"] = max(now["resident_peak_bytes"],
                                             now["program_resident_bytes"])
        if self._mapping_changes:
            self.add(MAPPINGS, site_list(self._mapping_changes))
        self.add(STATE, b"".join([
            uint(kind), uint(flags), uint(self._string(name)),
            fields([now[gauge] - self._gauges[gauge] for gauge in GAUGES]),
            site_list(self._changes), uint(0),
            uint(0) * 2 + counted(self._preexisting_frees) if self._preexisting_frees else b""]))
        self._preexisting_frees = []
        self._gauges, self._changes, self._mapping_changes = now, {}, {}

    def inspection(self, sites: Mapping[int, Sequence[int]], reason: str = "request",
                   allocator_name: Text = "glibc", **totals: int) -> None:
        """`sites` has bytes, blocks, resident bytes and pinned bytes. It writes its checkpoint."""
        self.snapshot(kind=CHECKPOINT, flags=32)
        totals["resident"] = sum(totals.get(part, 0) for part in PARTS)
        explains = allocator_name in ("glibc", "jemalloc", "tcmalloc")
        self.add(INSPECTION, b"".join([
            uint(REASONS.index(reason) + 1), uint(explains), text(allocator_name),
            fields([totals.get(name, 0) for name in INSPECTION_TOTALS]), site_list(sites)]))

    def scan(self, holdings: Sequence[Holding], reason: str = "request", problem: Text = "",
             unseen: Sequence[int] = (),
             mappings: Mapping[int, Sequence[int]] | None = None) -> None:
        """An inspection with its holders record. `mappings` has their sites' bytes and blocks."""
        sites: dict[int, list[int]] = {}
        roots: dict[Root, list[int]] = {}
        links: dict[tuple[int | None, Link], int] = {}
        encoded = []
        for site, root, size, blocks, path in holdings:
            for sums in sites.setdefault(site, [0, 0]), roots.setdefault(root, [0, 0]):
                sums[0] += size
                sums[1] += blocks
            last = None
            for link in path:
                last = links.setdefault((last, link), len(links))
            encoded.append(uint(site) + uint(list(roots).index(root)) + optional(last) +
                           uint(size) + uint(blocks))
        payload = b"".join([
            text(problem), fields(unseen),
            counted(self._root(root, *sums) for root, sums in roots.items()),
            counted(optional(parent) + self._link(link) for parent, link in links),
            counted(encoded)])
        self.inspection({**sites, **(mappings or {})}, reason)
        self.add(HOLDERS, payload)

    def note(self, code: str, message: Text) -> None:
        self.add(NOTE, text(code) + text(message))

    def to_bytes(self, complete: bool = True) -> bytes:
        end = record(END, uint(self.end_reason)) if complete else b""
        return header() + b"".join(self.records) + end

    def save(self, path: Path, complete: bool = True) -> Path:
        path.write_bytes(self.to_bytes(complete))
        return path

    def _root(self, root: Root, size: int, blocks: int) -> bytes:
        names = root.name, root.object, root.place.function, root.place.file
        return b"".join([
            uint(ROOT_KINDS.index(root.kind)), uint(root.is_others | root.is_main_thread << 1),
            *(uint(self._string(name)) for name in names), uint(root.place.line),
            optional(root.mapper), uint(root.thread), uint(self._string(root.thread_name)),
            fields([size, blocks, size - root.shared_bytes])])

    def _link(self, link: Link) -> bytes:
        return b"".join(map(uint, [link.site, self._string(link.class_name),
                                   SHAPES.index(link.shape), link.is_interior, link.blocks]))

    def _string(self, value: Text) -> int:
        if value not in self._strings:
            self._strings[value] = len(self._strings)
            self.add(STRINGS, counted([text(value)]))
        return self._strings[value]

    def _frame(self, given: str | Frame) -> int:
        frame = parse_frame(given) if isinstance(given, str) else given
        if frame not in self._frames:
            number = self._frames[frame] = len(self._frames)
            address = 0x401000 + 16 * number if frame.address is None else frame.address
            locations = counted(uint(self._string(function)) + uint(self._string(file)) + uint(line)
                                for function, file, line in frame.locations)
            head = uint(address) + uint(self._string(frame.object))
            self.add(FRAMES, counted([head + locations]))
        return self._frames[frame]
