"""Holders, the resident size and mappings in a process that ran before it was attached to."""

from collections import Counter
from subprocess import PIPE

import pytest
from attaching import needs_attach
from harness import words

import profile_reader

pytestmark = needs_attach
each_allocator = pytest.mark.parametrize("library", ["c", "jemalloc", "tcmalloc_minimal"])

# As in the program.
FILLED, BUFFER, STACK, BALLAST = 100_000, 64 << 10, 256 << 10, 32 << 20


class Target:
    def __init__(self, process, heapscope, folder):
        self.process, self.heapscope, self.folder = process, heapscope, folder
        assert process.stdout.readline() == "ready\n"

    def attach(self):
        for path in self.folder.glob("heapscope.*"):
            path.unlink()
        self.heapscope("attach", self.process.pid)

    def obey(self, command):
        print(command, file=self.process.stdin, flush=True)
        assert self.process.stdout.readline() == command + "\n"

    def ctl(self, *commands):
        for command in commands:
            self.heapscope("ctl", self.process.pid, command)

    def mapped(self):
        """The final live bytes of mappings and stacks, by kind and function."""
        (path,) = self.folder.glob("*.hsp")
        sums = Counter()
        for site, counters in profile_reader.read(path).final.mappings.items():
            name = "unrecorded" if site.unrecorded else site.program_function.split("(")[0]
            sums[site.kind, name] += counters["bytes"]
        return {key: size for key, size in sums.items() if size}


@pytest.fixture
def attached(background, program, heapscope, tmp_path):
    def start(library="c"):
        built = program("earlier_memory", "-pthread", f"-Wl,--no-as-needed,-l{library}")
        target = Target(background([built], stdin=PIPE, stdout=PIPE), heapscope, tmp_path)
        target.attach()
        return target

    return start


def holders_by_function(process):
    return {site["function"].split("(")[0]: site["holders"] for site in process["sites"]}


def by_root(holders):
    sums = Counter()
    for holder in holders:
        sums[holder["kind"], holder["variable"]] += holder["bytes"]
    return sums


def test_with_glibc_paths_lead_through_earlier_blocks(attached, ask, heapscope):
    target = attached()
    target.obey("fill")
    target.ctl("inspect", "detach")
    (process,) = ask("holders")["processes"]
    held = holders_by_function(process)
    for function, root in {"fill_small": ("global", "small_table"),
                           "fill_large": ("global", "large_table"),
                           "fill_local": ("stack", "local_table"),
                           "fill_thread_local": ("thread-local", "own_table")}.items():
        assert by_root(held[function]) == {root: FILLED}
        assert [step["preexisting"] for step in held[function][0]["path"]] == [True, True]
    # A register may still point to one of the blocks.
    disguised = by_root(held["fill_disguised"])["preexisting", None]
    assert process["maybe_lost_bytes"] == disguised > 0.9 * FILLED
    assert by_root(held["leak_payloads"])["lost", None] > 0.9 * FILLED
    assert "held by the global `small_table`, through a pre-attach block" in words(
        heapscope("holders"))

    ranking = ask("top", "--by", "root")
    assert ranking["total_bytes"] == process["bytes"]
    (row,) = [row for row in ranking["rows"] if row["variable"] == "large_table"]
    assert (row["bytes"], row["sole_bytes"]) == (FILLED, FILLED)


@pytest.mark.parametrize("library", ["jemalloc", "tcmalloc_minimal"])
def test_with_other_allocators_earlier_memory_is_a_root(attached, ask, heapscope, library):
    target = attached(library)
    target.obey("fill")
    target.ctl("inspect", "detach")
    (process,) = ask("holders")["processes"]
    held = holders_by_function(process)
    for function in ("small", "large", "disguised", "local", "thread_local"):
        roots = by_root(held["fill_" + function])
        assert roots["preexisting", None] > 0.9 * FILLED
        assert not {kind for kind, _ in roots} & {"lost", "cycle"}
    assert by_root(held["keep_in_thread_local"]) == {("thread-local", "own_entry"): 1000}
    leaked = by_root(held["leak_outright"])
    assert leaked["lost", None] > 0.9 * leaked.total()
    text = words(heapscope("holders"))
    assert "held by memory from before the attach" in text and "may be held or lost" in text


@each_allocator
def test_nothing_is_lost_while_threads_allocate(attached, tmp_path, library):
    target = attached(library)
    target.obey("churn")
    target.ctl(*["inspect"] * 8, "detach")
    (path,) = tmp_path.glob("*.hsp")
    kinds = {holding.root.kind for inspection in profile_reader.read(path).inspections
             for holding in inspection.holders.of("churn")}
    assert kinds and not kinds & {"lost", "cycle"}


@each_allocator
def test_the_earlier_heap_is_unknown_and_the_rest_adds_up(attached, ask, heapscope, library):
    target = attached(library)
    target.obey("fill")
    target.obey("turn")
    target.ctl("inspect", "detach")
    (process,) = ask("resident")["processes"]
    parts, further = process["parts"], process["attached_parts"]
    assert [name for name, size in parts.items() if size is None] == [
        "heap", "allocator", "mappings", "other"]
    assert {name for name, value in process["allocator"].items() if value is not None} == {"name"}
    assert {site["pinned_bytes"] for site in process["sites"]} == {None}
    assert sum(filter(None, parts.values())) + sum(further.values()) == process["resident_bytes"]
    assert further["unknown"] > BALLAST
    assert 6 * FILLED < further["new_heap"] < 20 * FILLED
    assert further["new_mappings"] == BUFFER
    # One of the 43 threads has been replaced. Each has touched a page at least.
    (stacks,) = [x for x in process["sites"] if x["kind"] == "stack" and x["unrecorded_bytes"]]
    assert parts["stacks"] > stacks["resident_bytes"] >= 42 * 4096
    assert stacks["blocks"] == 42
    text = words(heapscope("resident"))
    assert "the allocator's part are unknown" in text and "is free" not in text


@each_allocator
def test_changes_to_earlier_mappings_and_threads_are_subtracted(attached, library):
    target = attached(library)
    target.obey("change")
    target.ctl("detach")
    assert target.mapped() == {
        ("mapping", "unrecorded"): -3 * BUFFER - BUFFER // 2, ("stack", "unrecorded"): -2 * STACK,
        ("mapping", "grow_buffer"): 3 * BUFFER, ("mapping", "commit_reserved"): BUFFER}


@each_allocator
def test_what_the_allocator_had_mapped_is_not_the_programs(attached, library):
    target = attached(library)
    target.obey("free")
    target.ctl("release", "detach")
    assert target.mapped() == {("mapping", "map_buffer"): BUFFER}


@pytest.mark.parametrize("command, causes", [("turn", []), ("leak", ["mapping"])])
def test_a_pool_that_turns_over_does_not_grow(attached, ask, command, causes):
    target = attached()
    for _ in range(20):
        target.obey(command)
        target.ctl("snapshot")
    target.ctl("detach")
    assert [cause["kind"] for cause in ask("growth")["causes"]] == causes


def test_what_one_attach_recorded_is_earlier_memory_to_the_next(attached, ask):
    target = attached()
    for _ in range(3):
        for _ in range(25):
            target.obey("turn")
        target.obey("fill")
        target.ctl("inspect", "detach")
        assert target.mapped() == {
            ("mapping", "unrecorded"): -25 * BUFFER, ("stack", "unrecorded"): -25 * STACK,
            ("mapping", "map_buffer"): 25 * BUFFER, ("stack", "start"): 25 * STACK}
        (process,) = ask("holders")["processes"]
        assert by_root(holders_by_function(process)["fill_local"]) == {
            ("stack", "local_table"): FILLED}
        target.attach()
