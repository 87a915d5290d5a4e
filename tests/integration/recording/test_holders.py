"""The scan for pointers: what is a root, which path is given, and what is lost."""

import re
from collections import Counter
from mmap import PAGESIZE

import pytest
from harness import PROGRAMS
from hosts import native_only


@pytest.fixture
def built(program):
    return program("holders", "-pthread", "-std=c++20")


def checked(inspection):
    """Its holders, once it is known that they account for every block."""
    holders = inspection.holders
    assert holders.problem == ""
    for field in ("bytes", "blocks"):
        held, live = Counter(), Counter()
        for holding in holders.holdings:
            held[holding.site] += getattr(holding, field)
        for site, use in inspection.sites:
            live[site] += use[field] if site.kind == "heap" else 0
        assert held == live
        assert sum(root.totals[field] for root in holders.roots) == live.total()
    return holders


@pytest.fixture
def scan(record, built):
    def run(scenario, *arguments, options=()):
        return checked(record(*options, built, scenario, *arguments).profile.inspections[0])

    return run


def by_root(holdings):
    sums = Counter()
    for holding in holdings:
        sums[holding.root.kind, holding.root.name] += holding.bytes
    return sums


def test_a_member_of_an_object_from_the_set_up(scan):
    (held,) = scan("member", options=["--record-from-start=no"]).of("make_payload")
    assert (held.root.kind, held.root.name, held.bytes) == ("global", "simulation", 10_000)
    assert [link.class_name for link in held.path] == ["", "Solver", "", ""]
    assert [link.site.unrecorded for link in held.path] == [True, True, True, False]
    assert held.path[0].site.program_function == "set_up()"


def test_a_lambdas_capture(scan):
    (held,) = scan("lambda").of("make_payload")
    assert (held.root.kind, held.root.name, held.bytes) == ("global", "callback", 1000)


def test_lists_and_trees_are_one_step(scan):
    holders = scan("containers")
    for function, root, shape in (("make_payload", "queue", "list"),
                                  ("make_other", "table", "tree")):
        assert sum(held.blocks for held in holders.of(function)) == 200
        for held in holders.of(function):
            assert held.root.name.startswith(root)
            assert [(link.shape, link.blocks) for link in held.path[:-1]] == [(shape, 200)]


def test_a_dropped_pointer_is_lost_with_all_that_hangs_from_it(scan):
    holders = scan("dropped")
    (held,) = holders.of("make_payload")
    assert (held.root.kind, held.bytes) == ("lost", 1000)
    assert held.path[0].site.program_function.startswith("make_other")
    assert {root.kind: root.totals["blocks"] for root in holders.roots
            if root.kind in ("lost", "cycle")} == {"lost": 4}


@pytest.mark.parametrize("scenario, length", [("ring_of_one", 1), ("ring_of_five", 5)])
def test_a_ring_of_shared_pointers_is_a_cycle(scan, scenario, length):
    holders = scan(scenario)
    assert {held.root.kind for held in holders.of("make_ring")} == {"cycle"}
    assert sum(held.blocks for held in holders.of("make_ring")) == length
    assert by_root(holders.of("make_payload")) == {("cycle", ""): 1000 * length}


@pytest.mark.needs("rustc")
def test_rusts_rings_and_maps(record, run, tmp_path):
    run(["rustc", "-g", PROGRAMS / "rc_ring.rs"])
    holders = checked(record("--inspect=yes", tmp_path / "rc_ring").profile.inspections[-1])
    ring = [held for held in holders.holdings if "make_ring" in held.site.program_function]
    assert (sum(held.blocks for held in ring), {held.root.kind for held in ring}) == (3, {"cycle"})
    (values,) = (held for held in holders.holdings if held.bytes == 50 * 777)
    assert (values.root.kind, values.root.name) == ("stack", "cache")


@pytest.mark.parametrize("scenario, root, is_interior", [
    ("start_before_inside", ("global", "second"), False),
    ("inside_only", ("global", "first"), True),
    ("name_before_stray_word", ("global", "first"), True),
    ("past_the_end", ("lost", ""), False),
    ("specific_value", ("thread-local", ""), False),
])
def test_the_most_telling_pointer_counts(scan, scenario, root, is_interior):
    (held,) = scan(scenario).of("make_payload")
    assert (held.root.kind, held.root.name, held.path[-1].is_interior) == (*root, is_interior)


def test_what_two_roots_lead_to_is_kept_by_neither_alone(scan):
    totals = {root.name: root.totals for root in scan("two_owners").roots}
    assert {name: (totals[name]["bytes"], totals[name]["sole_bytes"])
            for name in ("first", "second", "third")} == {
        "first": (70_000, 70_000), "second": (5300, 0), "third": (200, 200)}


@pytest.mark.parametrize("mappings", ["yes", "no"])
def test_mappings_are_roots(scan, mappings):
    holders = scan("in_mappings", options=[f"--mappings={mappings}"])
    (private,), (shared,) = holders.of("make_payload"), holders.of("make_other")
    assert (private.root.kind, shared.root.kind) == ("mapping", "mapping")
    if mappings == "yes":
        assert private.root.mapper.program_function.startswith("map_pages")


@pytest.mark.parametrize("mappings", ["yes", "no"])
def test_freed_memory_and_the_allocators_lists_are_no_roots(scan, mappings):
    holders = scan("in_freed_memory", options=[f"--mappings={mappings}"])
    assert by_root(holders.of("make_payload")) == {("lost", ""): 3000}
    assert by_root(holders.of("make_other")) == {("lost", ""): 72}


@native_only
@pytest.mark.parametrize("library", ["jemalloc", "tcmalloc_minimal"])
def test_nor_are_those_of_other_allocators(record, program, library):
    built = program("holders", "-pthread", "-std=c++20", f"-Wl,--no-as-needed,-l{library}")
    holders = checked(record(built, "in_freed_memory").profile.inspections[0])
    assert by_root(holders.of("make_payload")) == {("lost", ""): 3000}


@pytest.mark.parametrize("mappings", ["yes", "no"])
def test_the_unused_end_of_a_stack_and_an_ended_threads_are_no_roots(scan, mappings):
    holders = scan("on_dead_stacks", options=[f"--mappings={mappings}"])
    assert by_root(holders.of("make_payload")) == {("lost", ""): 2000}
    # The C library still has the thread's table of thread-local data.
    assert [root.totals["blocks"] for root in holders.roots if root.kind == "lost"] == [2]


@pytest.mark.parametrize("bytes_each", [800, 40_000])
def test_new_blocks_do_not_keep_the_pointers_of_their_last_use(scan, bytes_each):
    holders = scan("reused_memory", bytes_each, options=["--inspect=yes"])
    assert by_root(holders.of("make_payload")) == {("lost", ""): 2000}


def test_that_costs_no_page_and_none_of_the_programs_data(scan):
    holders = scan("new_blocks_intact", options=["--inspect=yes"])
    assert by_root(holders.of("make_payload")) == {("global", "third"): 1000}


def test_it_neither_faults_nor_touches_absent_pages(scan):
    holders = scan("hazards")
    (behind_guard,) = holders.of("make_payload")
    assert (behind_guard.root.kind, len(behind_guard.path)) == ("global", 2)
    assert by_root(holders.of("make_other")) == {("mapping", ""): 300}
    assert holders.unseen["unread_bytes"] == PAGESIZE


@pytest.mark.parametrize("scenario, kind", [
    ("coroutine_in_local_array", "stack"), ("beside_own_stack", "mapping"),
    ("beside_declared_block", "mapping"), ("in_frozen_shared_memory", "mapping"),
])
def test_what_is_held_from_an_odd_place_is_not_lost(scan, scenario, kind):
    assert by_root(scan(scenario).of("make_payload")) == {(kind, ""): 1000}


@pytest.mark.parametrize("spare_mib, note", [(8, "no-inspection"), (150, "no-holders")])
def test_a_program_that_is_short_of_memory_runs_on(record, built, spare_mib, note):
    recording = record(built, "short_of_memory", spare_mib)
    assert note in recording.profile.notes
    assert "too little memory" in recording.messages


def test_a_forked_child_has_its_own_and_its_parents_blocks(record, built):
    _, child = record(built, "forked_child").profiles
    holders = checked(child.inspections[0])
    (inherited,), (own,) = holders.of("make_payload"), holders.of("make_other")
    assert (inherited.root.name, inherited.site.inherited) == ("first", True)
    assert (own.root.name, own.site.inherited) == ("second", False)
    # Only the parent has touched the shared page.
    assert holders.unseen["unread_bytes"] == PAGESIZE


def test_the_profile_has_neither_the_blocks_nor_their_data(record, built):
    sizes = []
    for length in (10, 1_000_000):
        profile = record(built, "list_of_given_length", length).profile
        (held,) = checked(profile.inspections[0]).of("make_payload")
        assert [(link.shape, link.blocks) for link in held.path] == [("list", length)]
        assert b"secret" not in profile.path.read_bytes()
        sizes.append(profile.inspections[0].holders.record_bytes)
        profile.path.unlink()
    assert sizes[1] - sizes[0] < 32


def test_a_sites_smaller_holders_are_summed(scan):
    holders = scan("many_roots")
    others, *largest = holders.of("make_payload")
    assert [held.bytes for held in largest] == list(range(400, 350, -1))
    assert (others.root.is_others, others.root.kind, others.blocks) == (True, "global", 250)
    assert len(holders.roots) < 260


@pytest.mark.parametrize("seed, blocks, pointers", [
    (1, 50, 100), (2, 500, 80), (3, 500, 130), (4, 5000, 110), (5, 5000, 150), (6, 5000, 400),
])
def test_memcheck_finds_the_same_bytes(record, valgrind, program, seed, blocks, pointers):
    command = (program("random_graph"), seed, blocks, pointers)
    # At its usual low addresses, Memcheck now and then takes a number for a pointer.
    summary = valgrind("-v", "--leak-check=summary", "--aspace-minaddr=0x190000000", *command,
                       tool="memcheck").stderr
    expected = {kind: int(size.replace(",", ""))
                for kind, size in re.findall(r"(\w+) (?:lost|reachable): ([\d,]+) bytes", summary)}
    holders = checked(record("--inspect=yes", *command).profile.inspections[-1])
    found = Counter()
    for root in holders.roots:
        found[root.kind in ("lost", "cycle")] += root.totals["bytes"]
    assert found[True] == expected["definitely"] + expected["indirectly"] > 0
    assert found[False] == expected["still"] + expected["possibly"] > 0
