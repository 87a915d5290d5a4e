"""Causes, --ignore, --depth and series on written profiles: every output gives the same answer."""

import csv
import json
import re
import sqlite3
from xml.etree import ElementTree

import pytest
from html_sample import in_library
from profile_writer import Frame, Location, ProfileWriter

MAIN = "main /srv/sim/main.c:9"
HEADLINE = "1. advance (sim.c:12) via GridCopy: +"


def simulation(pid=100, rank=None, names=lambda step: "step"):
    """Line 12 keeps 3 * 10 bytes a step, deep in a library; the library itself keeps 1,000."""
    writer = ProfileWriter(pid=pid, rank=rank)
    inner = [f"grid_level_{i}" for i in range(8)]
    copy = [*in_library(*inner, "GridCopy"), "advance /srv/sim/sim.c:12"]
    leaks = [writer.site(*in_library("grid_cells"), *copy, "solve /srv/sim/sim.c:30", MAIN),
             writer.site(*in_library("grid_faces"), *copy, "solve /srv/sim/sim.c:30", MAIN),
             writer.site(*in_library("grid_faces"), *copy, "solve /srv/sim/sim.c:30", MAIN,
                         thread=2)]
    log = writer.site(*in_library("grid_log", "GridWrite"), "output /srv/sim/io.c:4", MAIN)
    for step in range(20):
        for site in leaks:
            writer.allocate(site, 10)
        writer.allocate(log, 1000)
        writer.snapshot(names(step))
    return writer


def save_two_leaks(folder, larger, smaller):
    writer = ProfileWriter()
    sizes = {writer.site(*larger): 24, writer.site(*smaller): 8}
    for _ in range(10):
        for site, size in sizes.items():
            writer.allocate(site, size)
        writer.snapshot()
    writer.save(folder / "heapscope.1.hsp")


@pytest.fixture
def one(tmp_path):
    return simulation().save(tmp_path / "heapscope.100.hsp")


def test_a_cause_sums_stacks_threads_and_ranks_in_every_output(heapscope, ask, tmp_path):
    for rank in 0, 1, 3:
        simulation(100 + rank, rank).save(tmp_path / f"heapscope.{rank}.hsp")
    ignore = "--ignore", "GridWrite"
    (cause,) = ask("growth", *ignore)["causes"]
    assert {"function": "advance", "line": 12, "via": "GridCopy", "kind": "heap",
            "bytes_per_step": 90, "stacks": 2, "ranks": [0, 1, 3]}.items() <= cause.items()
    assert ask("report", *ignore)["growth"]["causes"] == [cause]

    check = heapscope("check", *ignore, "--max-growth", 0, "--junit", "j.xml", "--markdown",
                      "m.md", status=1).stdout
    junit = "".join(ElementTree.parse(tmp_path / "j.xml").getroot().itertext())
    for text in (heapscope("growth", *ignore).stdout, heapscope("report", *ignore).stdout, check,
                 (tmp_path / "m.md").read_text(), junit):
        assert HEADLINE + "90 B a step, in 2 stacks, on ranks 0-1,3" in " ".join(text.split())


def test_the_released_fields_keep_their_meaning(ask, one):
    result = ask("growth")
    assert (result["bytes_per_step"], result["growing_sites"]) == (1030, 3)
    assert [(site["function"], site["bytes_per_step"]) for site in result["sites"]] == [
        ("grid_log", 1000), ("grid_faces", 20), ("grid_cells", 10)]
    assert ask("top")["rows"][0]["function"] == "grid_log"


def test_a_site_keeps_its_own_addresses_in_a_function_without_lines(ask, tmp_path):
    save_two_leaks(tmp_path, ["add_key", Frame((Location("serve"),), address=0x10)],
                   ["add_value", Frame((Location("serve"),), address=0x20)])
    assert [site["stack"][1]["address"] for site in ask("growth")["sites"]] == ["0x10", "0x20"]


@pytest.mark.parametrize("larger, smaller, lines", [
    (["pool_get", "dispatch", "handle_query"], ["pool_get", "dispatch", "handle_login"],
     ["1. pool_get (in sim): +32 B a step", "+24 B a step from handle_query",
      "+8 B a step from handle_login"]),
    ([*in_library("GridCopy"), "serve"], [*in_library("GridWrite"), "serve"],
     ["1. serve (in sim): +32 B a step", "+24 B a step via GridCopy",
      "+8 B a step via GridWrite"])])
def test_without_lines_the_stacks_of_a_cause_are_told_apart(heapscope, tmp_path, larger, smaller,
                                                            lines):
    save_two_leaks(tmp_path, [*larger, "main"], [*smaller, "main"])
    for command in "growth", "report", "check --max-growth 0 --markdown -":
        text = heapscope(*command.split(), status=None).stdout
        assert [line for line in lines if line not in text] == []


def test_top_and_diff_by_cause(ask, one):
    def rows(command):
        return [(row["function"], row["line"], row["via"], row["flat_bytes"])
                for row in ask(command, "--by", "cause")["rows"]]

    assert rows("top") == [("output", 4, "GridWrite", 20_000), ("advance", 12, "GridCopy", 600)]
    assert rows("diff") == [("output", 4, "GridWrite", 19_000), ("advance", 12, "GridCopy", 570)]


@pytest.mark.parametrize("wrapper", ["xmalloc", "zmalloc", "xrealloc", "safe_calloc", "xstrdup"])
def test_wrappers_are_looked_through(ask, tmp_path, wrapper):
    save_two_leaks(tmp_path, [f"{wrapper} util.c:5", "refine sim.c:20", "main sim.c:9"],
                   [f"{wrapper} util.c:5", "reallocate_mesh sim.c:30", "main sim.c:9"])
    assert [(x["function"], x["via"], x["bytes_per_step"]) for x in ask("growth")["causes"]] == [
        ("refine", wrapper, 24), ("reallocate_mesh", wrapper, 8)]
    assert [x["function"] for x in ask("growth", "--own", wrapper)["causes"]] == [wrapper]


@pytest.mark.parametrize("command", ["growth", "report", "check --max-growth 0",
                                     "check --max-peak 1", "top --by stack", "diff --by stack"])
def test_depth_shortens_stacks_but_keeps_the_own_frame(heapscope, one, command):
    def text(depth):
        return heapscope(*command.split(), "--depth", depth, status=None).stdout

    assert "advance (sim.c:12)" in text(1) and "solve (sim.c:30)" in text(20)
    assert "advance (sim.c:12)" in text(0) and "solve (sim.c:30)" not in text(0)


@pytest.mark.parametrize("pattern", ["GridWrite", "grid_l?g", "output", "io.c", "sim/io.c:4"])
def test_ignore_says_how_much_it_left_out(heapscope, ask, one, pattern):
    result = ask("growth", "--ignore", pattern)
    assert (result["bytes_per_step"], result["ignored_bytes_per_step"]) == (30, 1000)
    for command in "growth", "report":
        text = heapscope(command, "--ignore", pattern).stdout
        assert re.search(r"Ignored: +\+1000 B a step", text)
    heapscope("check", "--max-growth", 30, status=1)
    passed = heapscope("check", "--max-growth", 30, "--ignore", pattern)
    assert "without 1000 B a step" in " ".join(passed.stdout.split()) and passed.stderr == ""
    heapscope("check", "--max-growth", 29, "--ignore", pattern, status=1)


def test_ignoring_a_function_does_not_ignore_the_program_of_its_name(heapscope, ask, tmp_path):
    save_two_leaks(tmp_path, ["sim a.c:1", "main a.c:9"], ["leak a.c:2", "main a.c:9"])
    assert ask("growth", "--ignore", "sim")["bytes_per_step"] == 8
    heapscope("check", "--max-growth", 0, "--ignore", "sim", status=1)


@pytest.mark.parametrize("spike, budget, status", [(0, 100, 0), (0, 99, 1), (5000, 100, 2),
                                                   (5000, 5100, 0)])
def test_a_peak_that_ignore_hides_does_not_pass(heapscope, tmp_path, spike, budget, status):
    writer = ProfileWriter()
    known, other = writer.site("known a.c:1"), writer.site("other a.c:2")
    writer.allocate(known, 10_000)
    writer.allocate(other, 100)
    writer.snapshot()
    writer.free(known, 10_000)
    writer.allocate(other, spike)
    writer.free(other, spike)
    writer.snapshot()
    writer.save(tmp_path / "heapscope.1.hsp")
    result = heapscope("check", "--max-peak", budget, "--ignore", "known", "--json", status=status)
    (verdict,) = json.loads(result.stdout)["budgets"]
    assert (verdict["measured_bytes"], verdict["ignored_bytes"]) == (100, 10_000)


@pytest.mark.parametrize("content", [
    b"GridWrite\n", b"\xef\xbb\xbf# known\r\n\r\n  GridWrite\t # its log\r\nio.c", b"GridWrite\r"])
def test_ignore_file(ask, one, tmp_path, content):
    (tmp_path / "known").write_bytes(content)
    assert ask("growth", one, "--ignore-file", "known")["bytes_per_step"] == 30


def test_an_unusable_ignore_file_is_refused(heapscope, one, tmp_path):
    (tmp_path / "wide").write_text("GridWrite\n", encoding="utf-16")
    assert "UTF-16" in heapscope("growth", one, "--ignore-file", "wide", status=2).stderr
    assert "absent" in heapscope("check", "--max-growth", 0, "--ignore-file", "absent",
                                 status=2).stderr


@pytest.mark.parametrize("command, options", [
    ("growth", "--ignore --own --library --alloc-fn"),
    ("report", "--ignore --own --library --alloc-fn"),
    ("check --max-peak 1G", "--ignore --own --library --alloc-fn"),
    ("top", "--ignore --focus --own --library --alloc-fn"),
    ("diff", "--ignore --focus --own --library --alloc-fn"),
    ("export --format folded", "--own --library --alloc-fn"),
    ("watch --count 1", "--own --library --alloc-fn")])
def test_a_pattern_that_matches_nothing_gets_a_warning(heapscope, one, command, options):
    arguments = [word for option in options.split() for word in (option, "Grid", option, "solve")]
    warnings = heapscope(*command.split(), *arguments).stderr
    assert sorted(re.findall(r"(--\S+) '(\w+)' matches no", warnings)) == sorted(
        (option, "Grid") for option in options.split())


def test_numbered_names_form_one_series(heapscope, ask, tmp_path):
    simulation(names=lambda step: f"step_{step}").save(tmp_path / "heapscope.1.hsp")
    result = ask("growth")
    assert (result["series"], result["steps"], result["bytes_per_step"]) == ("step_*", 20, 1030)
    assert ask("growth", "--name", "step_1?")["steps"] == 10
    assert ask("diff")["total_bytes"] == 19 * 1030
    heapscope("check", "--max-growth", 1030, "--name", "st*")

    table = csv.DictReader(heapscope("export", "--format", "csv").stdout.splitlines())
    assert [(row["name"], row["series"], row["step"]) for row in table][7] == (
        "step_7", "step_*", "7")
    heapscope("export", "--format", "sqlite", "-o", "run.db")
    with sqlite3.connect(tmp_path / "run.db") as database:
        assert database.execute("SELECT name, sum(bytes_per_step) FROM series_changes"
                                ).fetchall() == [("step_*", 1030)]


def test_phases_that_repeat_stay_apart(heapscope, tmp_path):
    simulation(names=lambda step: f"phase{step % 2}").save(tmp_path / "heapscope.1.hsp")
    result = json.loads(heapscope("growth", "--json").stdout)
    assert (result["series"], result["steps"]) == ("phase0", 10)
