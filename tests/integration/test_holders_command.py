"""`heapscope holders`, `top --by root` and the holders of causes, on made-up profiles."""

import json
import re
import xml.etree.ElementTree as ElementTree

import pytest
from harness import words
from holders_sample import ARCHIVE, KIB, LOST, MIB, MONITOR, SIM, creeping
from profile_writer import (HOLDERS, Frame, Holding, Link, Location, ProfileWriter, Root, counted,
                            text, uint)
from resident_sample import fragmented, leaky

HELD_BY = "held by the local `monitor` in main (sim.c:28), through a list of 16 blocks"
HINT = "To see what holds it, run with --inspect=yes or use `heapscope ctl PID inspect`."
BUSY = "its threads could not be brought to rest"


@pytest.fixture
def sim(tmp_path):
    return creeping().save(tmp_path / "sim.hsp")


@pytest.fixture
def scanned(tmp_path):
    """scanned(holdings_of, ...) saves a profile. `holdings_of(site)` gives one scan's holdings."""

    def save(*scans, **options):
        writer = ProfileWriter()
        site = writer.site("work a.c:1")
        for holdings_of in scans:
            writer.scan(holdings_of(site), **options)
        return writer.save(tmp_path / "a.hsp")

    return save


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def only_site(result):
    [process] = result["processes"]
    [site] = process["sites"]
    return site


def test_sites_and_holders_come_largest_first_with_their_gains(ask, sim):
    [process] = ask("holders", sim)["processes"]
    assert pick([process], "pid", "step", "lost_bytes", "problem") == [(100, 16, 100, None)]
    assert process["earlier_inspection"]["index"] == 1
    assert pick(process["sites"], "function", "file", "line", "bytes", "gained_bytes") == [
        ("refine", "sim.c", 8, MIB, 0), ("record", "sim.c", 12, 4 * KIB + 512, 256),
        ("setup", "sim.c", 5, 200, 0), ("parse", "sim.c", 2, 100, 0)]
    mesh, record, setup, dropped = (site["holders"] for site in process["sites"])
    assert pick(record + dropped, "kind", "root", "bytes", "gained_bytes") == [
        ("global", "archive", 4 * KIB, 0),
        ("stack", "monitor in main, on the main thread", 512, 256), ("lost", None, 100, 0)]
    assert pick(mesh[0]["path"], "function", "line", "class", "unrecorded") == [
        ("setup", 5, "md::Modify<double>", True)]
    assert pick(record[1]["path"], "function", "shape", "blocks") == [("record", "list", 16)]
    assert pick(setup, "path", "class") == [([], "md::Modify<double>")]


def test_the_text_tells_the_path_from_the_root(heapscope, sim):
    shown = words(heapscope("holders", sim))
    assert "step 16 of 'step'; 100 B is lost. Gains are since snapshot 8, step 8 of" in shown
    assert ("1.00 MiB refine (sim.c:8) held by the global `sim`, through an unrecorded "
            "`md::Modify` (sim.c:5)") in shown
    assert f"4.00 KiB held by the global `archive` 512 B +256 B {HELD_BY}" in shown
    assert "[unrecorded] setup (sim.c:5)" in shown
    assert "parse (sim.c:2) held by nothing (lost)" in shown
    assert "weak" not in shown and "too high" not in shown


def test_a_small_line_that_gains_is_shown_beyond_the_limit(heapscope, ask, sim):
    largest, rest = words(heapscope("holders", sim, "-n1")).split("... and 3 more lines")
    assert "monitor" not in largest and HELD_BY in rest and "parse" not in rest
    assert only_site(ask("holders", sim, "-n1"))["function"] == "refine"


def test_the_first_inspection_has_no_gains(ask, sim):
    [process] = ask("holders", sim, "--at=4")["processes"]
    assert (process["step"], process["earlier_inspection"]) == (4, None)
    assert {holder["gained_bytes"] for site in process["sites"] for holder in site["holders"]} == {
        None}


WORK = Location("Pool<int>::work(int)", "/src/pool.cpp", 7)


@pytest.mark.parametrize("root, name, phrase", [
    (Root("global", "__model_MOD_cells"), "model::cells", "the global `model::cells`"),
    (Root("global", "app::CACHE::h0123456789abcdef"), "app::CACHE", "the global `app::CACHE`"),
    (Root("global", "environ@@GLIBC_2.2.5"), "environ", "the global `environ`"),
    (Root("global", "names[abi:cxx11]"), "names", "the global `names`"),
    (Root("global", "cache.12"), "cache", "the global `cache`"),
    (Root("global", "Pool<int>::get(int)::all"), "Pool<int>::get(int)::all",
     "the global `Pool::get::all`"),
    (Root("global", object="/lib/libz.so.1"), "unnamed data of libz.so", "unnamed data of libz.so"),
    (Root("global", is_others=True), "other globals", "other globals"),
    (Root("thread-local", "scratch", thread=7, thread_name="io"), "scratch",
     "the thread-local `scratch`, on thread 7 (io)"),
    (Root("thread-local", thread=7), "the pthread record (pthread_setspecific values)",
     "the pthread record (pthread_setspecific values), on thread 7"),
    (Root("register", "job", WORK, thread=7), "job in Pool<int>::work(int), on thread 7",
     "the local `job` in Pool::work (pool.cpp:7), on thread 7"),
    (Root("stack", "", WORK, thread=7), "a word on the stack in Pool<int>::work(int), on thread 7",
     "a word on the stack in Pool::work (pool.cpp:7), on thread 7; weak evidence: no known "
     "variable"),
    (Root("mapping", mapper=0), "work (a.c:1)", "a mapping from work (a.c:1)"),
    (Root("cycle"), None, "nothing but a cycle (lost)")])
def test_a_root_is_named_as_its_author_would(heapscope, ask, scanned, root, name, phrase):
    scanned(lambda site: [Holding(site, root, 8)])
    assert pick(only_site(ask("holders"))["holders"], "kind", "root") == [(root.kind, name)]
    assert words(heapscope("holders")).endswith(f"held by {phrase}")


@pytest.mark.parametrize("root, blocks, is_weak", [
    (Root("global"), 1, True), (Root("global"), 5000, False), (ARCHIVE, 1, False)])
def test_a_few_interior_pointers_are_weak_evidence(heapscope, ask, scanned, root, blocks, is_weak):
    scanned(lambda site: [Holding(site, root, 8, blocks, [Link(site, blocks, "", "", True)])])
    assert ("weak evidence: an interior pointer" in words(heapscope("holders"))) == is_weak
    assert only_site(ask("holders"))["holders"][0]["interior"]


def test_an_interpreters_arenas_are_one_root(heapscope, tmp_path):
    writer = ProfileWriter()
    block, *arenas = (
        writer.site(Frame((Location(name),), "/usr/bin/python3.11"), kind=kind) for name, kind in
        [("PyBytes_New", "heap"), ("PyTuple_New", "mapping"), ("PyList_New", "mapping")])
    writer.scan([Holding(block, Root("mapping", mapper=arena), 8) for arena in arenas],
                mappings={arena: (MIB, 1) for arena in arenas})
    writer.save(tmp_path / "a.hsp")
    assert words(heapscope("holders")).endswith(
        "16 B PyBytes_New (in python3.11) held by objects in CPython's arenas")


def test_a_path_breaks_between_its_steps_and_names_an_object_once(heapscope, tmp_path):
    writer = ProfileWriter()
    table, entry, value = (writer.site(Frame((Location(name),), "/lib/libkv.so"))
                           for name in ("create_table", "add_entry", "copy_value"))
    writer.scan([Holding(value, ARCHIVE, 8, 1,
                         [Link(table), Link(entry, 36_000, "list"), Link(value)])])
    writer.save(tmp_path / "a.hsp")
    assert [line.strip() for line in heapscope("holders").stdout.splitlines()[-3:]] == [
        "held by the global `archive`,", "through a block from create_table (in libkv.so),",
        "then a list of 36,000 blocks from add_entry"]


@pytest.mark.parametrize("name", [
    "std::_Sp_counted_ptr_inplace<Ring<int, char> const, std::allocator<void>, (Policy)2>",
    "std::__1::__shared_ptr_emplace<Ring, std::__1::allocator<Ring> >"])
def test_the_block_of_make_shared_goes_by_its_object(heapscope, scanned, name):
    scanned(lambda site: [Holding(site, ARCHIVE, 8, 1, [Link(site, class_name=name), Link(site)])])
    assert words(heapscope("holders")).endswith("through a shared `Ring` (a.c:1)")


def test_one_root_of_a_line_is_one_holder_with_the_path_of_its_largest_part(ask, tmp_path):
    writer = ProfileWriter()
    small, large = (writer.site("work a.c:1", caller) for caller in ("f a.c:5", "g a.c:9"))
    table = writer.site("make_table a.c:20")
    writer.scan([Holding(small, ARCHIVE, 10, 1, [Link(small)]),
                 Holding(large, ARCHIVE, 90, 3, [Link(table), Link(large, 3)])])
    writer.save(tmp_path / "a.hsp")
    [holder] = only_site(ask("holders"))["holders"]
    assert (holder["bytes"], holder["blocks"]) == (100, 4)
    assert pick(holder["path"], "function") == [("make_table",)]


def test_equal_roots_of_many_threads_are_one_line_of_text(heapscope, ask, scanned):
    scanned(lambda site: [Holding(site, Root("stack", "job", WORK, thread=n, thread_name="io"), 8)
                          for n in range(1, 9)])
    assert "`job` in Pool::work (pool.cpp:7), on 8 threads (io)" in words(heapscope("holders"))
    assert "64 B 100.0% 64 B 8 the local `job`" in words(heapscope("top", "--by=root"))
    assert words(heapscope("holders", "--all")).count("`job`") == 8
    assert [holder["thread"] for holder in only_site(ask("holders"))["holders"]] == [*range(1, 9)]


def test_the_holder_that_gained_is_shown_among_many(heapscope, scanned):
    def holdings(creep):
        return lambda site: [Holding(site, MONITOR, creep), *(
            Holding(site, Root("global", f"table{n}"), KIB) for n in range(5))]

    scanned(holdings(8), holdings(24))
    shown = words(heapscope("holders"))
    assert "24 B +16 B held by the local `monitor`" in shown
    assert "2.00 KiB held by 2 more roots (see --all)" in shown


def test_a_variable_that_moves_to_a_register_has_not_gained(ask, scanned):
    scanned(lambda site: [Holding(site, MONITOR, 80)],
            lambda site: [Holding(site, MONITOR._replace(kind="register"), 80)])
    assert pick(only_site(ask("holders"))["holders"], "kind", "gained_bytes") == [("register", 0)]


def test_the_gain_of_a_root_that_may_have_been_among_the_others_is_unknown(ask, scanned):
    scanned(lambda site: [Holding(site, Root("global", is_others=True), 80)],
            lambda site: [Holding(site, ARCHIVE, 90), Holding(site, MONITOR, 8)])
    assert pick(only_site(ask("holders"))["holders"], "gained_bytes") == [(None,), (8,)]


def test_a_long_path_keeps_its_ends_and_its_classes(heapscope, ask, tmp_path):
    writer = ProfileWriter()
    first, middle, last, held = (writer.site(f"{name} a.c:{line}") for line, name in enumerate(
        ["first", "middle", "last", "held"], 1))
    filler = [Link(middle)] * 50_000
    writer.scan([Holding(held, ARCHIVE, 8, 1, [
        Link(first), *filler, Link(middle, 3, "tree", "Node"), *filler, Link(last), Link(held)])])
    writer.save(tmp_path / "a.hsp")
    assert re.search(
        r"through a block from first \(a.c:1\), .*, then 49,998 more steps, then a tree of 3 "
        r"`Node` objects \(a.c:2\), then 49,999 more steps, .*, then a block from last \(a.c:3\)$",
        words(heapscope("holders")))
    assert len(only_site(ask("holders"))["holders"][0]["path"]) == 100_003


def test_blocks_without_a_stack_and_inherited_ones_are_marked(heapscope, ask, tmp_path):
    writer = ProfileWriter()
    early = writer.site(unrecorded=True, thread=0)
    inherited = writer.site("load a.c:4", inherited=True)
    writer.scan([Holding(early, SIM._replace(shared_bytes=0), 8, 1, [Link(early)]),
                 Holding(inherited, ARCHIVE, 90, 1, [Link(early), Link(inherited)])])
    writer.save(tmp_path / "a.hsp")
    shown = words(heapscope("holders"))
    assert "[inherited] load (a.c:4) held by the global `archive`, through an unrecorded " in shown
    assert "[unrecorded] (no stack recorded)" in shown
    [step] = ask("holders")["processes"][0]["sites"][0]["holders"][0]["path"]
    assert pick([step], "function", "file", "line") == [(None, None, None)]


def test_thread_and_ignore_choose_the_lines(heapscope, ask, tmp_path):
    writer = ProfileWriter()
    mine, theirs = writer.site("mine a.c:1"), writer.site("theirs a.c:2", thread=2)
    writer.scan([Holding(mine, ARCHIVE, 8, 1, [Link(mine)]),
                 Holding(theirs, ARCHIVE, 90, 1, [Link(mine), Link(theirs)])])
    writer.save(tmp_path / "a.hsp")
    for option in "--thread=2", "--ignore=mine":
        site = only_site(ask("holders", option))
        assert (site["function"], site["holders"][0]["path"][0]["function"]) == ("theirs", "mine")
    assert "those of thread 2 (--thread)" in words(heapscope("holders", "--thread=2"))
    assert "--ignore leaves out 8 B." in words(heapscope("holders", "--ignore=mine"))


def test_several_processes_have_a_row_each(heapscope, ask, tmp_path):
    for rank in range(2):
        creeping([(MONITOR, 32 + 4 * KIB * rank)], pid=100 + rank, rank=rank).save(
            tmp_path / f"heapscope.{rank}.hsp")
    creeping(inspected=(), pid=102, rank=2).save(tmp_path / "heapscope.2.hsp")
    result = heapscope("holders")
    assert "left out 1 of 3 processes" in result.stderr
    assert re.search(r"rank 1 \(.* rank 0 \(.* Holders in rank 1 ", words(result))
    assert pick(ask("holders")["processes"], "pid", "rank") == [(100, 0), (101, 1)]


def test_a_scan_that_failed_says_why_and_gives_way_to_an_earlier_one(heapscope, ask, tmp_path):
    writer = ProfileWriter()
    writer.scan([Holding(writer.site("work a.c:1"), ARCHIVE, 8)])
    writer.scan([], problem=BUSY)
    writer.save(tmp_path / "a.hsp")
    shown = words(heapscope("holders"))
    assert "`archive`" in shown and f"has no scan for pointers, as {BUSY}." in shown
    assert f"as {BUSY}." in words(heapscope("holders", "--at=inspection:1"))
    assert pick(ask("holders", "--at=inspection:1")["processes"], "problem", "lost_bytes",
                "sites") == [(BUSY, None, [])]
    assert BUSY in heapscope("top", "--by=root", "--at=inspection:1", status=2).stderr


@pytest.mark.parametrize("command", ["holders", "top --by=root"])
def test_what_the_scan_could_not_see_is_told(heapscope, ask, scanned, command):
    scanned(lambda site: [Holding(site, LOST, 8)], unseen=(4 * KIB, 2))
    assert ("could not read 4.00 KiB of protected, shared or device memory or the registers of "
            '2 threads, so "lost" may be too high') in words(heapscope(*command.split()))
    assert pick(ask(*command.split())["processes"], "unread_bytes",
                "threads_without_registers") == [(4 * KIB, 2)]


@pytest.mark.parametrize("command", ["holders", "top --by=root"])
@pytest.mark.parametrize("writer, complete, message", [
    (leaky(), True, "it has no inspection; record it with --inspect=yes"),
    (fragmented(), True, "does not say what holds the blocks, as the file is from an older"),
    (fragmented(), False, "does not say what holds the blocks, as the file is cut off")])
def test_a_profile_without_holders_is_refused(heapscope, tmp_path, command, writer, complete,
                                              message):
    writer.save(tmp_path / "a.hsp", complete)
    assert message in heapscope(*command.split(), status=2).stderr


def numbers(*values):
    return b"".join(map(uint, values))


GLOBAL = numbers(*[0] * 11)


@pytest.mark.parametrize("roots, links, holdings, cause", [
    ([numbers(7, *[0] * 10)], [], [], "kind of root"),
    ([numbers(0, 0, 99, *[0] * 8)], [], [], "string"),
    ([GLOBAL], [numbers(1, 0, 0, 0, 0, 1)], [], "link"),
    ([GLOBAL], [numbers(0, 0, 0, 3, 0, 1)], [], "shape"),
    ([GLOBAL], [], [numbers(9, 0, 0, 8, 1)], "site"),
    ([GLOBAL], [], [numbers(0, 1, 0, 8, 1)], "root"),
    ([GLOBAL], [], [numbers(0, 0, 1, 8, 1)], "link"),
    ([GLOBAL], [], [numbers(0, 0, 0, 1 << 63, 1)], "counter")])
def test_a_damaged_record_is_refused_but_can_be_dumped(heapscope, tmp_path, roots, links, holdings,
                                                       cause):
    writer = ProfileWriter()
    writer.inspection({writer.site("work a.c:1"): (8, 1)})
    writer.add(HOLDERS, text("") + uint(0) + counted(roots) + counted(links) + counted(holdings))
    path = writer.save(tmp_path / "a.hsp")
    assert cause in heapscope("holders", path, status=2).stderr
    assert "root 0: kind=" in heapscope("dump", path).stdout


def test_dump_prints_the_whole_record(heapscope, scanned):
    path = scanned(lambda site: [Holding(site, Root("stack", thread=7, shared_bytes=2), 8, 3,
                                         [Link(site, 3, "tree", is_interior=True)])], unseen=(5,))
    assert ('holders problem "" unseen unread_bytes=+5 root 0: kind=2 flags=0 name=0 object=0 '
            "function=0 file=0 line=0 mapper+1=0 thread=7 thread_name=0 bytes=+8 blocks=+3 "
            "sole_bytes=+6 link 0: parent+1=0 site=0 class=0 shape=2 flags=1 blocks=3 "
            "holding 0: site=0 root=0 link+1=1 bytes=8 blocks=3 @") in words(
                heapscope("dump", path))


@pytest.mark.parametrize("name", [b"\x1b[2J\n\xff</failure>{}```", b"[abi:", b".", b"x<" * 5000])
def test_hostile_names_stay_text(heapscope, ask, tmp_path, name):
    root = Root("stack", name, Location(name, name, 1), name, thread=7, thread_name=name)
    writer = creeping([(root, 32), (Root("global", object=name), 32)])
    writer.scan([Holding(0, root, 8, 1, [Link(0, class_name=name), Link(0)])], unseen=(1,))
    writer.scan([], problem=name)
    writer.save(tmp_path / "a.hsp")
    for command in "holders", "holders --at=16", "top --by=root", "growth", "report":
        shown = heapscope(*command.split()).stdout
        assert re.fullmatch(r"([ -~]{0,80}\n)+", shown) and "the local" in " ".join(shown.split())
        assert ask(*command.split())
    heapscope("check", "--max-growth=0", "--junit=out.xml", status=1)
    assert "held by" in ElementTree.parse(tmp_path / "out.xml").find(".//failure").text


def test_top_ranks_roots_by_what_only_they_keep_alive(heapscope, ask, scanned):
    scanned(lambda site: [
        Holding(site, SIM, KIB + 10), Holding(site, ARCHIVE, 500), Holding(site, LOST, 2 * KIB),
        Holding(site, Root("global", is_others=True), 700), Holding(site, MONITOR, 5)])
    result = ask("top", "--by=root")
    assert result["total_bytes"] == 3 * KIB + 1215
    assert pick(result["rows"], "variable", "others", "sole_bytes", "bytes") == [
        ("archive", False, 500, 500), ("sim", False, 10, KIB + 10), ("monitor", False, 5, 5),
        (None, False, None, 2 * KIB), (None, True, None, 700)]
    assert ("500 B 11.7% 500 B 1 the global `archive` (in sim) 10 B 0.2% 1.01 KiB 1 the "
            "global `sim` (in sim) 5 B 1 ... 1 more root "
            "2.00 KiB 1 nothing (lost) 700 B 1 other globals") in words(
                heapscope("top", "--by=root", "-n1"))


def test_top_adds_up_a_root_over_processes_at_the_chosen_inspection(ask, tmp_path):
    for pid in 100, 101:
        creeping([(MONITOR._replace(thread=pid), 32)], pid=pid).save(tmp_path / f"{pid}.hsp")
    assert pick(ask("top", "--by=root", "--at=4")["rows"], "variable", "sole_bytes") == [
        ("sim", 2 * (MIB + 200 - KIB)), ("archive", 8 * KIB), ("monitor", 256), (None, None)]


@pytest.mark.parametrize("option", [
    "--metric=allocated", "--kind=mapping", "--thread=1", "--focus=main", "--ignore=main", "--cum",
    "--depth=2", "--runtime-frames", "--inherited", "--function=main"])
def test_top_refuses_what_has_no_meaning_for_roots(heapscope, sim, option):
    error = heapscope("top", sim, "--by=root", option, status=2).stderr
    assert f"{option.split('=')[0]} does not go with --by root" in error


def test_diff_has_no_roots(heapscope, sim):
    assert "'root' is not one of" in heapscope("diff", sim, "--by=root", status=2).stderr


def test_a_cause_names_the_holder_that_gains_and_not_the_largest(heapscope, ask, sim, tmp_path):
    check = heapscope("check", sim, "--max-growth=0", "--junit=out.xml", "--markdown=out.md",
                      status=1)
    for shown in (heapscope("growth", sim).stdout, heapscope("report", sim).stdout, check.stdout,
                  (tmp_path / "out.md").read_text(),
                  ElementTree.parse(tmp_path / "out.xml").find(".//failure").text):
        assert f"    {HELD_BY}\n" in shown and "archive" not in shown and HINT not in shown
    expected = ask("holders", sim)["processes"][0]["sites"][1]["holders"][1]
    check = json.loads(heapscope("check", sim, "--max-growth=0", "--json", status=1).stdout)
    for result in ask("growth", sim), ask("report", sim)["growth"], check:
        assert pick(result["causes"], "held_by") == [(expected,)]


def test_with_one_inspection_a_cause_names_the_largest_holder(heapscope, tmp_path):
    creeping(inspected=(16,)).save(tmp_path / "a.hsp")
    shown = words(heapscope("growth"))
    assert "held by the global `archive`; 89% of the bytes" in shown and "monitor" not in shown


def test_a_second_holder_is_named_if_it_has_a_real_share(heapscope, tmp_path):
    creeping([(MONITOR, 60), (LOST, 35), (Root("global", "few"), 5)]).save(tmp_path / "a.hsp")
    shown = words(heapscope("growth"))
    assert (f"{HELD_BY}; 60% of the gain and held by nothing (lost), through a list of 16 blocks; "
            "35% of the gain") in shown
    assert "few" not in shown


def test_only_inspections_in_the_judged_span_count(heapscope, ask, sim):
    assert ask("growth", sim, "--to=step:12")["causes"][0]["held_by"]["bytes"] == 8 * 32
    creeping(inspected=(4,)).save(sim)
    assert ask("growth", sim, "--from=step:6")["causes"][0]["held_by"] is None
    assert "No inspection came while it grew" in words(heapscope("growth", sim, "--from=step:6"))


@pytest.mark.parametrize("inspects_steps", [True, False])
def test_an_inspection_at_exit_is_the_last_resort(heapscope, tmp_path, inspects_steps):
    writer = ProfileWriter()
    site = writer.site("work a.c:1")
    for step in range(1, 21):
        writer.allocate(site, 32)
        writer.snapshot("step")
        if step == 16 and inspects_steps:
            writer.scan([Holding(site, MONITOR, 32 * step)], "step")
    writer.scan([Holding(site, LOST, 32 * 20)], "exit")
    writer.save(tmp_path / "a.hsp")
    assert ("held by the local `monitor`" if inspects_steps else
            "held by nothing (lost); this was at exit") in words(heapscope("growth"))


def test_the_holders_of_a_cause_add_up_over_ranks(heapscope, ask, tmp_path):
    for rank, gainer in enumerate([(MONITOR, 30), (MONITOR, 30), (Root("global", "log"), 40)]):
        creeping([gainer], pid=100 + rank, rank=rank).save(tmp_path / f"{rank}.hsp")
    creeping([(MONITOR, 500)], inspected=(), pid=103, rank=3).save(tmp_path / "3.hsp")
    [cause] = ask("growth")["causes"]
    assert pick([cause["held_by"]], "variable", "bytes", "gained_bytes") == [("monitor", 960, 480)]
    assert "60% of the gain and held by the global `log`" in words(heapscope("growth"))


def test_without_an_inspection_a_growing_heap_says_how_to_get_one(heapscope, ask, tmp_path):
    path = creeping(inspected=()).save(tmp_path / "a.hsp")
    for result in heapscope("growth"), heapscope("report"), heapscope(
            "check", "--max-growth=0", status=1):
        assert result.stdout.splitlines().count(HINT) == 1
    assert ask("growth")["causes"][0]["held_by"] is None
    heapscope("export", path, "--format=massif", "-o", "massif.out.1")
    massif = heapscope("growth", "massif.out.1").stdout
    assert "Verdict: growing" in massif and " 1. " in massif and "inspect" not in massif
    creeping([], inspected=()).save(path)
    assert "what holds" not in heapscope("growth", path).stdout


def test_a_growing_heap_says_why_its_scans_failed(heapscope, tmp_path):
    writer = creeping(inspected=())
    writer.scan([], "exit", problem=BUSY)
    writer.save(tmp_path / "a.hsp")
    assert f"No scan for pointers says what holds it, as {BUSY}." in words(heapscope("growth"))
