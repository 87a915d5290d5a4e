import json

import pytest

from profile_writer import CHECKPOINT, Frame, Location, ProfileWriter

PUSH_BACK = Frame((Location("push_back", "/usr/include/c++/12/bits/stl_vector.h", 1287),
                   Location("Mesh::refine(int)", "/src/mesh.cpp", 40)))
STRDUP = Frame((Location("strdup"),), "/lib/libc.so.6")
MAIN = "main /src/main.c:9"


@pytest.fixture(autouse=True)
def simulation(tmp_path):
    writer = ProfileWriter()
    mesh = writer.site(PUSH_BACK, "walk /src/mesh.cpp:7", "walk /src/mesh.cpp:8", MAIN)
    name = writer.site(STRDUP, "xstrdup /src/util.c:3", "parse /src/parse.c:20", MAIN, thread=2)
    scratch = writer.site(Frame((Location("inflate"),), "/lib/libz.so.1"), "parse /src/parse.c:25",
                          MAIN)
    writer.allocate(mesh, 600, 2)
    writer.snapshot("peak")
    writer.allocate(name, 300, 30)
    writer.allocate(scratch, 100)
    writer.snapshot(kind=CHECKPOINT)
    writer.allocate(scratch, 5000, 50)
    writer.free(scratch, 5100, 51, temporary=50)
    writer.snapshot("warm")
    writer.free(mesh, 600, 2)
    writer.snapshot("warm")
    writer.free(name, 290, 29)
    writer.snapshot(kind=CHECKPOINT)
    writer.save(tmp_path / "sim.hsp")


def flat(answer, key="function"):
    return {row[key]: row["flat"] for row in answer["rows"] if row["flat"]}


def test_top_has_pprofs_five_columns_and_counts_recursion_once(heapscope):
    assert heapscope("top").stdout == """\
Live bytes at the peak of sim (pid 100): 1000 B

 flat  flat%    sum%     cum    cum%  function
600 B  60.0%   60.0%   600 B   60.0%  Mesh::refine (mesh.cpp)
300 B  30.0%   90.0%   300 B   30.0%  xstrdup (util.c)
100 B  10.0%  100.0%   100 B   10.0%  inflate (in libz.so)
  0 B   0.0%  100.0%  1000 B  100.0%  main (main.c)
  0 B   0.0%  100.0%   600 B   60.0%  walk (mesh.cpp)
  0 B   0.0%  100.0%   400 B   40.0%  parse (parse.c)
"""


@pytest.mark.parametrize("selector, total", [
    ("0", 600), ("first", 600), ("peak", 1000), ("name:peak", 600), ("1", 900), ("warm", 300),
    ("last", 300), ("final", 10)])
def test_selectors(ask, selector, total):
    assert ask("top", "--at", selector)["total_bytes"] == total


@pytest.mark.parametrize("arguments, key, expected", [
    (["--by", "line"], "line", {40: 600, 3: 300, None: 100}),
    (["--by", "file"], "file", {"/src/mesh.cpp": 600, "/src/util.c": 300, None: 100}),
    (["--by", "library"], "object", {"/opt/sim": 900, "/lib/libz.so.1": 100}),
    (["--metric", "blocks"], "function", {"xstrdup": 30, "Mesh::refine(int)": 2, "inflate": 1}),
    (["--metric", "allocated", "-n", "1"], "function", {"inflate": 5100}),
    (["--metric", "allocations", "-n", "1"], "function", {"inflate": 51}),
    (["--metric", "temporary"], "function", {"inflate": 50}),
    (["--focus", "parse", "--ignore", "libz*"], "function", {"xstrdup": 300}),
    (["--focus", "Mesh::refine"], "function", {"Mesh::refine(int)": 600}),
    (["--alloc-fn", "x*", "--alloc-fn=inflate"], "function",
     {"Mesh::refine(int)": 600, "parse": 400}),
    (["--runtime-frames"], "function", {"push_back": 600, "strdup": 300, "inflate": 100}),
    (["--thread", "2"], "function", {"xstrdup": 300})])
def test_top_options(ask, arguments, key, expected):
    assert flat(ask("top", *arguments, "sim.hsp"), key) == expected


def test_a_stack_has_every_frame(ask):
    row = ask("top", "--by", "stack")["rows"][0]
    assert (row["function"], row["line"], row["flat_blocks"]) == ("Mesh::refine(int)", 40, 2)
    assert [frame["line"] for frame in row["stack"]] == [1287, 40, 7, 8, 9]


def one_snapshot(path, *stacks):
    """Each stack has 100 bytes more than the one before."""
    writer = ProfileWriter()
    for number, stack in enumerate(stacks, 1):
        writer.allocate(writer.site(*stack), 100 * number)
    writer.snapshot()
    return writer.save(path)


def nameless(library, address):
    return Frame((Location(""),), library, address)


def test_addresses_in_no_file_are_not_the_program(heapscope, ask, tmp_path):
    path = one_snapshot(tmp_path / "a.hsp", [
        nameless("/lib/libstdc++.so.6", 0x48f), nameless("/lib/ld-linux.so.2", 0x401),
        nameless("", 1), nameless("", 0x1fff)])
    [row] = ask("top", path, "--by", "stack")["rows"]
    assert (row["object"], len(row["stack"])) == ("/lib/libstdc++.so.6", 2)
    for by in ("function", "stack"):
        assert "0x1" not in heapscope("top", path, "--by", by).stdout


def test_stripped_code_has_a_row_for_each_call(heapscope, ask, tmp_path):
    path = one_snapshot(tmp_path / "a.hsp", [nameless("/bin/ls", 16)], [nameless("/bin/ls", 32)])
    assert flat(ask("top", path), "address") == {"0x10": 100, "0x20": 200}
    assert "0x20 (in ls)" in heapscope("top", path).stdout
    assert "0x20 (in ls) 200\n" in heapscope("export", "-f", "folded", path).stdout


def test_names_can_be_shown_whole_and_given_short(heapscope, ask, tmp_path):
    name = f"void Pool<{'Cell' * 30}>::grow(int)"
    path = one_snapshot(tmp_path / "a.hsp", [Frame((Location(name, "/src/pool.h", 4),)), MAIN])
    for by in ("line", "stack"):
        text = heapscope("top", path, "--by", by, "--full-names").stdout
        assert f"{name} (/src/pool.h:4)\n" in text
    assert flat(ask("top", path, "--alloc-fn", "Pool::grow")) == {"main": 100}


@pytest.mark.parametrize("new_name, is_same", [
    ("refine", True), ("Mesh<int>::refine(int, bool)", True),
    ("Grid::refine(int)", False), ("Mesh<char>::refine(int)", False)])
def test_a_function_is_followed_through_inlining_and_new_parameters(ask, tmp_path, new_name,
                                                                    is_same):
    old, new = (one_snapshot(tmp_path / f"{line}.hsp", [Frame((Location(name, "m.h", line),))])
                for name, line in [("Mesh<int>::refine(int)", 4), (new_name, 9)])
    assert flat(ask("diff", old, new, "--by", "line"), "line") == (
        {} if is_same else {4: -100, 9: 100})


@pytest.mark.parametrize("name", [
    "main._omp_fn.{}", "main::{{lambda(int)#{}}}::operator()(int) const", "main::$_{}::operator()"])
def test_a_new_lambda_or_parallel_region_does_not_shift_the_others(ask, tmp_path, name):
    def build_with(path, sizes_by_line):
        writer = ProfileWriter()
        for number, (line, size) in enumerate(sizes_by_line.items(), 9):
            writer.allocate(writer.site(Frame((Location(name.format(number), "a.c", line),))), size)
        writer.snapshot()
        return writer.save(tmp_path / path)

    old = build_with("old.hsp", {10: 9000, 20: 500})
    new = build_with("new.hsp", {10: 7, 15: 9000, 25: 500})
    assert flat(ask("diff", old, new, "--by", "line"), "line") == {10: 7}
    assert flat(ask("diff", new, old)) == {name.format(9): -7}


def test_callers_and_callees(ask, heapscope):
    answer = ask("top", "--function", "parse")
    assert [(row["function"], row["cum"]) for row in answer["callers"]] == [("main", 400)]
    assert [(row["function"], row["cum"]) for row in answer["callees"]] == [
        ("xstrdup", 300), ("inflate", 100)]
    assert "parse: 0 B flat, 400 B cumulative" in heapscope("top", "--function", "parse").stdout


@pytest.mark.parametrize("arguments, cause", [
    (["top", "--at", "3"], "they run from 0 to 2"),
    (["top", "--at", "cold"], "one of 'warm', 'peak'"),
    (["top", "--by", "colour"], "--by: 'colour' is not one of function|"),
    (["top", "--function", "pars"], "write '*pars*'"),
    (["top", "--thread", "9"], "there is no thread 9"),
    (["top", "--pid", "9"], "no process has pid 9; the input has 100"),
    (["top", "--fast"], "--fast"),
    (["top", "missing.hsp"], "cannot read missing.hsp: No such file"),
    (["diff", "--at", "peak"], "needs two inputs"),
    (["report", "--width", "5"], "from 40 to 1000"),
    (["report", "--json", "--name", "cold"], 'no series "cold"'),
    (["plot"], "there is no command 'plot'")])
def test_unusable_arguments(heapscope, arguments, cause):
    result = heapscope(*arguments, status=2)
    assert cause in result.stderr and result.stdout == ""


def test_diff_between_snapshots_is_signed(ask, heapscope):
    answer = ask("diff", "sim.hsp", "--from", "0", "--to", "warm")
    assert answer["total_bytes"] == -300
    assert [(row["function"], row["flat_bytes"], row["cum_bytes"], row["flat_blocks"])
            for row in answer["rows"]][:2] == [
        ("Mesh::refine(int)", -600, -600, -2), ("xstrdup", 300, 300, 30)]
    assert "-600 B      -2  600 B  -600 B  Mesh::refine" in heapscope("diff").stdout
    assert "Nothing changed" in heapscope("diff", "sim.hsp", "sim.hsp").stdout


def build(path, file, address, sizes_by_line, function="load"):
    writer = ProfileWriter()
    for line, size in sizes_by_line.items():
        frames = [Frame((Location(name, file, number),), f"/opt/{path.stem}", address + number)
                  for name, number in [(function, line), ("main", address // 100)]]
        writer.allocate(writer.site(*frames), size)
    writer.snapshot()
    return writer.save(path)


@pytest.mark.parametrize("by", ["line", "stack"])
@pytest.mark.parametrize("new_file", ["/b/load.c", "/b/renamed.c"])
@pytest.mark.parametrize("new_sizes, changes", [
    ({20: 100, 21: 200, 22: 300}, {}),
    ({11: 100, 12: 250, 13: 300}, {12: 50}),
    ({10: 7, 11: 100, 12: 200, 13: 300}, {10: 7}),
    ({10: 100, 11: 300}, {11: -200})])
def test_sites_match_across_rebuilds(ask, tmp_path, by, new_file, new_sizes, changes):
    old = build(tmp_path / "old.hsp", "/a/load.c", 4000, {10: 100, 11: 200, 12: 300})
    new = build(tmp_path / "new.hsp", new_file, 9000, new_sizes, "load.constprop.0")
    assert flat(ask("diff", old, new, "--by", by), "line") == changes
    total = sum(changes.values())
    assert flat(ask("diff", old, new)) == ({"load": total} if total else {})


def test_lines_of_a_massif_file_match_those_of_a_profile(heapscope, ask, tmp_path):
    old = build(tmp_path / "old.hsp", "load.c", 4000, {10: 100, 11: 200, 12: 300})
    new = build(tmp_path / "new.hsp", "load.c", 9000, {10: 7, 11: 100, 12: 200, 13: 300})
    heapscope("export", "-f", "massif", "--threshold=0", old, "-o", "old.massif")
    assert flat(ask("diff", "old.massif", new, "--by", "line"), "line") == {10: 7}


@pytest.mark.parametrize("words", [("diff", "pages.hsp"), ("check", "--baseline", "pages.hsp")])
def test_pages_are_not_compared_with_blocks(heapscope, tmp_path, words):
    writer = ProfileWriter(measures="pages")
    writer.allocate(writer.site("mmap"), 1 << 30)
    writer.snapshot()
    writer.save(tmp_path / "pages.hsp")
    assert "--pages-as-heap" in heapscope(*words, "sim.hsp", status=2).stderr


def test_a_massif_file_is_compared_in_bytes_alone(heapscope, ask):
    heapscope("export", "-f", "massif", "--threshold=0", "sim.hsp", "-o", "sim.massif")
    assert ask("diff", "sim.hsp", "sim.massif")["rows"] == []
    result = heapscope("check", "sim.hsp", "--baseline", "sim.massif")
    assert "sim.massif: a Massif file cannot tell the exact peak" in result.stderr


def test_diff_compares_the_first_and_last_step_by_default(heapscope, program):
    heapscope("run", program("founding_case"))
    assert json.loads(heapscope("diff", "--json").stdout)["total_bytes"] == 36
