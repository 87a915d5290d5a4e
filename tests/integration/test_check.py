"""`heapscope check`: its exit status, and what it tells logs, CI servers and pull requests."""

import gzip
import json
import os
import re
from xml.etree import ElementTree

import pytest

from harness import HEAPSCOPE, SOURCE
from profile_writer import AUTOMATIC, REQUESTED, ProfileWriter


def simulation(mesh=1000, leak=0, steps=20, kind=REQUESTED, function="advance", shift=0, **keys):
    writer = ProfileWriter(**keys)
    writer.allocate(writer.site(f"make_mesh mesh.c:{3 + shift}", "main main.c:5"), mesh)
    site = writer.site(f"{function} sim.c:{12 + shift}", "main main.c:9")
    for _ in range(steps):
        if leak:
            writer.allocate(site, leak)
        writer.snapshot(kind=kind)
    return writer


def never_recorded(**keys):
    writer = ProfileWriter(**keys)
    writer.snapshot(kind=AUTOMATIC, recording=False, unrecorded_bytes=10, unrecorded_blocks=1)
    return writer


@pytest.fixture
def check(heapscope, tmp_path):
    def run_check(writers, arguments, status, complete=True):
        for number, writer in enumerate(writers):
            writer.save(tmp_path / f"heapscope.{number}.hsp", complete)
        return heapscope("check", *arguments.split(), status=status)

    return run_check


@pytest.mark.parametrize("shape, arguments, status, words", [
    ({}, "--max-peak 1000", 0, "within"),
    ({}, "--max-peak 999", 1, "make_mesh (mesh.c:3)"),
    ({"mesh": 2**30 + 1}, "--max-peak 1G", 1, "1073741825 B"),
    ({}, "--max-growth 0", 0, "within"),
    ({"leak": 4}, "--max-growth 4", 0, "within"),
    ({"leak": 4}, "--max-growth 3.5", 1, "advance (sim.c:12)"),
    ({}, "", 2, "no budget"),
    ({}, "--tolerance 5 --max-peak 1G", 2, "needs --baseline"),
    ({}, "--baseline-of heap --max-peak 1G", 2, "needs --baseline"),
    ({}, "--max-heap 1G --thread 1", 2, "no thread"),
    ({}, "--allow-stepless --max-peak 1G", 2, "needs --max-growth"),
    ({}, "--max-peak 1G --junit - --markdown -", 2, "a file each"),
    ({}, "--max-peak 1G --junit - --json", 2, "standard output"),
    ({}, "--max-growth lots", 2, "lots"),
    ({"steps": 4}, "--max-growth 1G", 2, "at least 5"),
    ({"steps": 4}, "--max-growth 1G --max-peak 1", 1, "over"),
    ({"kind": AUTOMATIC}, "--max-growth 1G --max-peak 1G", 2, "no series"),
    ({}, "--max-growth 1G --name other", 2, "other"),
])
def test_exit_status(check, shape, arguments, status, words):
    result = check([simulation(**shape)], arguments, status)
    assert words in " ".join((result.stderr if status == 2 else result.stdout).split())


@pytest.mark.parametrize("arguments, status", [
    ("--max-peak 1G", 2), ("--max-peak 1G --allow-incomplete", 0), ("--max-peak 1", 1)])
def test_incomplete_profile(check, arguments, status):
    check([simulation()], arguments, status, complete=False)


def test_processes_that_never_recorded(check):
    assert "nothing was recorded" in check([never_recorded()], "--max-peak 1G", 2).stderr
    both = [never_recorded(pid=1), simulation(pid=2)]
    assert "SKIPPED" in check(both, "--max-peak 1G --max-growth 0", 0).stdout


@pytest.mark.parametrize("seconds_later, arguments, status", [
    (-1, "--max-peak 1G", 2), (-1, "--max-peak 1", 1), (-1, "--max-peak 1G --pid 100", 0),
    (-1, "--max-peak 1G --allow-incomplete", 0), (1, "--max-peak 1G --allow-incomplete", 2)])
def test_a_process_that_wrote_nothing(check, tmp_path, seconds_later, arguments, status):
    written = simulation().save(tmp_path / "a.hsp").stat().st_mtime + seconds_later
    (tmp_path / "b.hsp").touch()
    os.utime(tmp_path / "b.hsp", (written, written))
    result = check([], arguments, status)
    assert ("b.hsp: its process wrote nothing" in result.stderr) == (status == 2)


@pytest.mark.parametrize("keys, rank, status", [
    ({"pid": 1}, None, 0),
    ({"parent_pid": 2}, None, 0),
    ({"parent_pid": 1, "args": ["gzip"]}, None, 0),
    ({"parent_pid": 2, "args": ["sh"], "rank": 0}, 0, 0),
    ({"parent_pid": 1}, None, 2),
    ({"args": ["io_server"], "rank": 1}, 0, 2),
    ({"run": "another"}, None, 2),
], ids=["parent", "child", "helper", "rank's helper", "sibling", "other rank", "other run"])
def test_only_parents_and_helpers_can_be_allowed_no_steps(check, keys, rank, status):
    writers = [simulation(pid=2, parent_pid=1, rank=rank),
               simulation(mesh=5000, kind=AUTOMATIC, **keys)]
    advice = check(writers, "--all-runs --max-growth 0", 2).stderr
    assert ("--allow-stepless" in advice) == (status == 0)
    result = check(writers, "--all-runs --max-growth 0 --allow-stepless", status)
    assert ("SKIPPED growth   it takes no steps" in result.stdout) == (status == 0)
    check(writers, "--all-runs --max-growth 0 --max-peak 1000", 1)


def test_a_killed_parent_without_steps_is_still_incomplete(check, tmp_path):
    simulation(pid=1, kind=AUTOMATIC).save(tmp_path / "parent.hsp", complete=False)
    budget = "--max-growth 0 --allow-stepless"
    assert "incomplete" in check([simulation(parent_pid=1)], budget, 2).stderr
    check([], f"{budget} --allow-incomplete", 0)


def test_a_program_whose_allocations_were_never_seen_does_not_pass(check):
    writer = ProfileWriter()
    writer.snapshot()
    check([writer], "--max-peak 1G", 2)
    writer.snapshot(unrecorded_bytes=10, unrecorded_blocks=1)
    check([writer], "--max-peak 0", 0)


def test_a_rank_that_records_and_allocates_nothing_passes(check):
    idle = ProfileWriter(pid=1, rank=1)
    for _ in range(20):
        idle.snapshot(unrecorded_bytes=10, unrecorded_blocks=1)
    result = check([simulation(rank=0), idle], "--max-peak 1G --max-growth 0", 0)
    assert "4 of 4 budgets met" in result.stdout


def test_budgets_apply_to_each_process(check):
    ranks = [simulation(leak=8 if rank == 1 else 4, pid=10 + rank, rank=rank) for rank in range(3)]
    check(ranks, "--max-peak 1160 --max-growth 8", 0)
    result = json.loads(check(ranks, "--max-growth 4 --json", 1).stdout)
    [broken] = [budget for budget in result["budgets"] if budget["result"] == "failed"]
    assert (broken["rank"], broken["measured_bytes"], broken["sites"][0]["line"]) == (1, 8, 12)


def test_growth_is_the_sum_of_the_growing_sites(check):
    writer = ProfileWriter()
    sites = [writer.site(f"advance sim.c:{line}") for line in (1, 2, 3)]
    for _ in range(10):
        for site in sites:
            writer.allocate(site, 4)
        writer.snapshot()
    check([writer], "--max-growth 12", 0)
    check([writer], "--max-growth 11", 1)


def test_blocks_that_pile_up_under_noise_do_not_pass(check):
    writer = ProfileWriter()
    site = writer.site("advance sim.c:1")
    writer.allocate(site, 10**6)
    for step in range(20):
        writer.change(site, 4 + (10000 if step % 2 else -10000 - step), 1)
        writer.snapshot()
    assert "noise hides" in check([writer], "--max-growth 0", 2).stderr


def test_baseline_blames_what_rose_despite_shifted_lines(check, tmp_path):
    (tmp_path / "old").mkdir()
    simulation(mesh=900, leak=5).save(tmp_path / "old/main.hsp")
    new = [simulation(mesh=900, leak=10, shift=7)]
    check(new, "--baseline old --tolerance 10%", 0)
    result = json.loads(check(new, "--baseline old/main.hsp --tolerance 9.9 --json", 1).stdout)
    assert [(site["function"], site["line"], site["bytes"])
            for site in result["budgets"][0]["sites"]] == [("advance", 19, 100)]
    simulation(mesh=900).save(tmp_path / "old/main.hsp", complete=False)
    assert "baseline is incomplete" in check(new, "--baseline old", 2).stderr
    check(new, "--baseline missing.hsp", 2)


@pytest.mark.parametrize("function, moved, rise", [
    ("make_mesh", 9000, 12000), ("make_mesh", 8900, 11900), ("renamed", 9000, 12000)])
def test_baseline_does_not_blame_blocks_that_only_moved(check, tmp_path, function, moved, rise):
    simulation(mesh=9000).save(tmp_path / "old")
    writer = ProfileWriter()
    for caller, size in [("set_up main.c:2", moved), ("refine main.c:20", 12000)]:
        writer.allocate(writer.site(f"{function} mesh.c:3", caller, "main main.c:5"), size)
    writer.snapshot()
    writer.save(tmp_path / "new")
    [budget] = json.loads(check([], "new --baseline old --json", 1).stdout)["budgets"]
    assert [(site["stack"][1]["function"], site["bytes"])
            for site in budget["sites"]] == [("refine", rise)]


def test_junit_and_markdown_keep_names_as_text(check, tmp_path):
    name = "]]></failure>&```|\x1b[2J\n"
    writers = [simulation(leak=4, function=name, pid=1, args=[name]), simulation(steps=2, pid=2),
               never_recorded(pid=3)]
    text = check(writers, "--max-peak 1G --max-growth 0 --junit j.xml --markdown m.md", 1).stdout
    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    counts = [suite.get(key) for key in ("tests", "failures", "errors", "skipped")]
    assert counts == ["6", "1", "1", "2"]
    assert "sim.c:12" in suite.find("testcase/failure").text
    markdown = (tmp_path / "m.md").read_text()
    rows = [line for line in markdown.splitlines() if line.startswith("| ")]
    assert len(rows) == 7 and all(row.count("|") == 5 for row in rows)
    graph = text.split("\n\n")[1]
    assert graph.count("\n") > 10 and graph in markdown
    assert "\x1b" not in text + markdown


def test_an_input_is_never_overwritten(check, tmp_path):
    check([simulation()], "--max-peak 1G --junit heapscope.0.hsp", 2)
    check([simulation(), simulation(pid=2)], "--max-peak 1G --pid 2 --junit heapscope.0.hsp", 2)
    assert (tmp_path / "heapscope.0.hsp").read_bytes() == simulation().to_bytes()


@pytest.mark.parametrize("command", [
    "check --max-peak 1G --junit", "check --max-peak 1G --markdown", "report --html",
    "export --format=massif -o", "export --format=csv -o", "export --format=sqlite -o"])
@pytest.mark.parametrize("content", [simulation().to_bytes(), simulation().to_bytes()[:20],
                                     gzip.compress(simulation().to_bytes())],
                         ids=["whole", "cut off", "gzip"])
def test_no_output_replaces_a_profile(heapscope, tmp_path, command, content):
    simulation(pid=2).save(tmp_path / "input.hsp")
    (tmp_path / "other").write_bytes(content)
    assert "is a profile" in heapscope(*command.split(), "other", "input.hsp", status=2).stderr
    assert (tmp_path / "other").read_bytes() == content


def test_only_a_massif_file_replaces_a_massif_file(heapscope, tmp_path):
    simulation().save(tmp_path / "a.hsp")
    for _ in range(2):
        heapscope("export", "--format=massif", "-o", "out", "a.hsp")
    result = heapscope("check", "--max-peak=1G", "--junit", "out", "a.hsp", status=2)
    assert "is a Massif file" in result.stderr


def test_a_run_puts_its_massif_file_beside_a_profile_of_that_name(heapscope, host, tmp_path):
    simulation().save(tmp_path / "a.hsp")
    heapscope("run", *host, "--heapscope-out-file=a.hsp", "--profile-file=none", "true")
    assert (tmp_path / "a.hsp").read_bytes() == simulation().to_bytes()
    assert next(tmp_path.glob("a.*.hsp")).read_text().startswith("desc:")


@pytest.mark.parametrize(
    "command", ["check", "ctl", "diff", "dump", "export", "growth", "report", "top", "watch"])
def test_an_empty_value_is_refused(heapscope, tmp_path, command):
    simulation().save(tmp_path / "a.hsp")
    manual = heapscope(command, "--help").stdout
    spellings = [[""]]
    for option in re.findall(r"^  (?:-\w,)?(--?[\w-]+) [A-Za-z]", manual, re.MULTILINE):
        spellings.append([f"{option}=", "a.hsp"])
        if option != "--name":
            spellings.append([option, "", "a.hsp"])
    assert len(spellings) > 1
    for words in spellings:
        assert "the value is empty" in heapscope(command, *words, status=2).stderr, words
    assert (tmp_path / "a.hsp").read_bytes() == simulation().to_bytes()


@pytest.mark.parametrize("budget", ["--max-peak=1", "--max-peak 1", "--json"])
def test_an_option_is_not_taken_for_a_missing_value(heapscope, tmp_path, budget):
    simulation().save(tmp_path / "a.hsp")
    result = heapscope("check", "--max-growth=1G", "--junit", *budget.split(), status=2)
    assert "--junit: the value is missing" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.hsp"]


def test_gates_a_real_run(heapscope, program):
    heapscope("run", "--record-from-start=no", program("growth_shapes"), "creep", 5)
    assert "creep (growth_shapes.c:" in heapscope("check", "--max-growth", "3", status=1).stdout
    heapscope("check", "--max-growth", "4", "--max-peak", (500 << 20) + 20)


def test_the_documented_script(run, program, tmp_path):
    [script] = re.findall(r"```sh\n(#!.*?)```", (SOURCE / "docs/ci.md").read_text(), re.DOTALL)

    def gate(name, arguments, status, **variables):
        command = f"{program(name)} {arguments}"
        return run(["sh", "-ec", script.replace("./sim", command)], status=status,
                   env={"PATH": f"{HEAPSCOPE.parent}:{os.environ['PATH']}", **variables}).stdout

    gate("growth_shapes", "creep", 1)
    assert "**failed**" in (tmp_path / "heap.md").read_text()
    assert "FAILED  heap" in gate("whole_heap", f"during {3 << 30}", 1)
    gate("whole_heap", "during 1000000", 0)
    (tmp_path / "heap").rename(tmp_path / "baseline")
    assert "3 of 3 budgets met" in gate("whole_heap", "during 1040000", 0)
    assert "FAILED  baseline" in gate("whole_heap", "during 1060000", 1, ACCEPT_RISE="false")
    assert "2 of 2 budgets met" in gate("whole_heap", "during 1060000", 0, ACCEPT_RISE="true")
