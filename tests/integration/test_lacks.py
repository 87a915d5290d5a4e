"""What a profile is known to lack: every command prints it, and `check` obeys it."""

import json
import os
import shutil
import signal

import pytest

from harness import built_with, heapscope_command
from hosts import native_only, needs_root
from profile_writer import CHECKPOINT, ProfileWriter

MEMORY = ["blocks-missed", "deep-binding", "own-malloc", "requests-missed", "uncounted-anything"]
HOG = "x=$(printf %3000000s)"


def simulation(code=None, size=1000, **keys):
    writer = ProfileWriter(**keys)
    if size:
        writer.allocate(writer.site("make_mesh mesh.c:3", "main main.c:5"), size)
    for _ in range(20):
        writer.snapshot(whole_peak_bytes=size)
    if code:
        writer.note(code, "the cause, in words.")
    return writer


@pytest.mark.parametrize("code", MEMORY)
@pytest.mark.parametrize("budget", ["--max-peak=1G", "--max-heap=1G", "--max-growth=0"])
def test_uncounted_memory_does_not_pass(heapscope, tmp_path, code, budget):
    simulation(code).save(tmp_path / "a.hsp")
    result = heapscope("check", budget, "--allow-incomplete", status=2)
    assert "the cause, in words" in " ".join(result.stdout.split())
    heapscope("check", budget, "--allow-uncounted")


@pytest.mark.parametrize("code, arguments, status", [
    ("blocks-missed", "--max-peak=1", 1),
    ("avx512", "--max-peak=1G", 2),
    ("avx512", "--max-peak=1G --allow-incomplete", 0),
    ("names-anything", "--max-peak=1G", 0),
    ("unmatched-function", "--max-peak=1G", 0),
])
def test_other_warnings(heapscope, tmp_path, code, arguments, status):
    simulation(code).save(tmp_path / "a.hsp")
    heapscope("check", *arguments.split(), status=status)


def test_a_process_whose_blocks_were_all_missed_is_not_skipped(heapscope, tmp_path):
    simulation().save(tmp_path / "a.hsp")
    simulation("own-malloc", size=0, pid=2).save(tmp_path / "b.hsp")
    for budget in "--max-peak=1G", "--max-heap=1G", "--max-growth=0":
        heapscope("check", budget, status=2)


def test_a_baseline_that_lacks_memory_is_no_measure(heapscope, tmp_path):
    simulation("blocks-missed", size=10).save(tmp_path / "old")
    simulation().save(tmp_path / "new")
    result = heapscope("check", "new", "--baseline=old", status=2)
    assert "the baseline lacks memory" in result.stderr


@pytest.mark.parametrize("code", ["uncounted-anything", "names-anything"])
@pytest.mark.parametrize("command", [
    "report", "report --html page.html", "top", "diff", "growth", "dump", "watch --count=1",
    "resident", "check --max-peak=1G --allow-uncounted", "export --format=folded -o stacks"])
def test_every_command_prints_it(heapscope, tmp_path, code, command):
    simulation(code).save(tmp_path / "a.hsp")
    result = heapscope(*command.split(), "a.hsp")
    assert "the cause, in words" in result.stdout + result.stderr


def test_json_lists_it(ask, tmp_path):
    simulation("names-anything").save(tmp_path / "a.hsp", complete=False)
    lacks = ask("report")["processes"][0]["lacks"]
    assert [(lack["kind"], lack["code"]) for lack in lacks] == [
        ("names", "names-anything"), ("ending", "incomplete")]
    assert ask("check", "--max-peak=1G", "--allow-incomplete")["budgets"][0]["lacks"] == lacks


@pytest.mark.parametrize("code, complete", [("blocks-missed", True), (None, False)])
def test_an_export_keeps_it(heapscope, tmp_path, code, complete):
    simulation(code).save(tmp_path / "a.hsp", complete)
    heapscope("export", "--format=massif", "-o", "copy", "a.hsp")
    heapscope("check", "copy", "--max-peak=1G", status=2)


@pytest.mark.parametrize("arguments, status", [
    ("", 2), ("0.hsp 2.hsp 3.hsp", 2), ("--max-growth=0", 2), ("--max-peak=1", 1),
    ("--allow-incomplete", 0), ("--rank=0,2", 0), ("2.hsp", 0)])
def test_a_job_that_lacks_ranks(heapscope, tmp_path, arguments, status):
    for rank in 0, 2, 3:
        simulation(pid=10 + rank, rank=rank, job_size=8).save(tmp_path / f"{rank}.hsp")
    result = heapscope("check", "--max-peak=1G", *arguments.split(), status=status)
    is_chosen = arguments in ("--rank=0,2", "2.hsp")
    assert ("no profile of ranks 1, 4 to 7;" in result.stderr) != is_chosen


def test_a_whole_job_passes_but_not_against_a_part_of_one(heapscope, tmp_path):
    for folder, ranks in ("old", [1]), ("new", [0, 1]):
        (tmp_path / folder).mkdir()
        for rank in ranks:
            simulation(pid=10 + rank, rank=rank, job_size=2).save(tmp_path / folder / f"{rank}.hsp")
    result = heapscope("check", "new", "--max-peak=1G", "--json")
    assert (json.loads(result.stdout)["lacks"], result.stderr) == ([], "")
    assert "no profile of rank 0;" in heapscope("top", "old").stderr
    heapscope("check", "new", "--baseline=old", status=2)


def test_missing_ranks_go_into_an_export_and_a_page(heapscope, tmp_path):
    for rank in 0, 2:
        simulation(pid=10 + rank, rank=rank, job_size=3).save(tmp_path / f"{rank}.hsp")
    heapscope("export", "-f", "massif", "-o", "sum")
    assert "missing-ranks" in heapscope("check", "sum", "--max-peak=1G", status=2).stderr
    heapscope("report", "--html", "page.html")
    assert "no profile of rank 1" in (tmp_path / "page.html").read_text()


def limited(heapscope_words, limit):
    return ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *heapscope_words]


@pytest.mark.parametrize("off", ["--profile-file=none", "--heapscope-out-file=none"])
def test_a_file_that_ran_out_of_room(run, heapscope, program, host, off):
    words = heapscope_command("run", *host, off, "--time-unit=B", program("mapped_pages"))
    messages = run(limited(words, "-f 4")).stderr
    assert "wrote only a part of" in messages and "1 file is INCOMPLETE" in messages
    assert "incomplete" in heapscope("check", "--max-peak=1G", status=2).stderr


def test_whole_files_are_not_called_incomplete(heapscope, program, host):
    messages = heapscope("run", *host, program("mapped_pages")).stderr
    assert messages.count("heapscope: wrote heapscope.") == 2 and "INCOMPLETE" not in messages


def test_the_massif_file_of_a_killed_process(heapscope, commanded_server):
    server = commanded_server("--profile-file=none")
    server.send("b")
    os.kill(server.pid, signal.SIGKILL)
    server.process.wait(60)
    assert "cut off" in heapscope("report").stderr


@pytest.mark.parametrize("off", [(), ("--profile-file=none",)])
def test_blocks_that_native_mode_has_no_room_for(run, heapscope, program, off):
    if not built_with("NATIVE"):
        pytest.skip("built without native mode")
    words = heapscope_command("run", "--native", *off, program("whole_heap"), "after", 1)
    # The limit must leave room for the library but not for its tables, whatever their sizes.
    for megabytes in range(20, 400, 10):
        if "not counted" in run(limited(words, f"-v {megabytes * 1024}"), status=None).stderr:
            break
    assert "lacks memory" in heapscope("check", "--max-peak=1G", status=2).stderr


@pytest.fixture
def static_child(program, tmp_path):
    """A static program that is in the folder and on the PATH, and the environment for that."""
    shutil.copy(program("founding_case", "-static", "-s"), tmp_path / "static")
    return {"PATH": f"/missing:{os.environ['PATH']}:{tmp_path}"}


@pytest.mark.parametrize("way, name", [
    ("execv", "./static"), ("execvp", "static"), ("fexecve", "./static"), ("system", "static"),
    ("posix_spawn", "./static"), ("posix_spawnp", "static"), ("execv", "./script"),
])
def test_a_static_child_does_not_pass(heapscope, program, host, static_child, tmp_path, way, name):
    (tmp_path / "script").write_text(f"#! {tmp_path}/static x\n")
    (tmp_path / "script").chmod(0o755)
    heapscope("run", *host, program("starter"), way, name, env=static_child)
    assert "statically linked" in heapscope("check", "--max-heap=1G", status=2).stderr
    heapscope("check", "--max-heap=1G", "--allow-uncounted")


@pytest.mark.parametrize("option", ["--trace-children=no", "--only-process=sh"])
def test_a_child_that_was_left_out_is_not_missed(heapscope, host, static_child, option):
    heapscope("run", *host, option, "sh", "-c", "static; true", env=static_child)
    heapscope("check", "--max-heap=1G")


@pytest.mark.parametrize("code", ["requests-lost", "requests-missed", "uncounted-process"])
def test_a_process_that_could_not_start_recording_is_not_skipped(heapscope, tmp_path, code):
    simulation().save(tmp_path / "a.hsp")
    writer = ProfileWriter(pid=2)
    writer.snapshot(kind=CHECKPOINT, recording=False)
    writer.save(tmp_path / "b.hsp")
    heapscope("check", "--max-growth=0")
    writer.note(code, "the cause.")
    writer.save(tmp_path / "b.hsp")
    assert "the cause." in heapscope("check", "--max-growth=0", status=2).stderr


def test_a_static_program_that_calls_exec_does_not_pass(heapscope, program):
    heapscope("run", program("starter", "-static", "-s"), "execv", program("founding_case"))
    assert "statically linked" in heapscope("check", "--max-heap=1G", status=2).stderr


def test_the_c_librarys_static_tools_are_not_missed(heapscope, host):
    heapscope("run", *host, "sh", "-c", "ldd /bin/sh; /sbin/ldconfig -p")
    heapscope("check", "--max-heap=1G")


@native_only
def test_a_child_without_room_for_the_profiler_does_not_pass(heapscope, host):
    heapscope("run", *host, "--record-from-start=no", "sh", "-c", "ulimit -v 30000; /bin/true")
    assert "is not recorded" in heapscope("check", "--max-heap=1G", status=2).stderr


@needs_root
def test_a_child_that_writes_elsewhere_does_not_pass(heapscope, host):
    heapscope("run", *host, "setpriv", "--reuid=65534", "--clear-groups", "/bin/true", status=None)
    assert "may not create files" in heapscope("check", "--max-heap=1G", status=2).stderr


def test_massif_format_files_of_one_run_are_judged_together(heapscope, host):
    heapscope("run", *host, "--profile-file=none", "sh", "-c", f"sh -c '{HOG}'; true")
    heapscope("check", "--max-peak=1M", status=1)
    heapscope("run", *host, "--profile-file=none", "sh", "-c", "true")
    assert "--all-runs" not in heapscope("check", "--max-peak=1M").stderr


def test_says_that_other_massif_files_are_not_judged(heapscope, valgrind):
    valgrind("--trace-children=yes", "sh", "-c", "/bin/true; true", tool="massif")
    assert "--all-runs" in heapscope("check", "--max-peak=1M").stderr


@pytest.mark.parametrize("budget, gauge", [
    ("--max-peak", "peak_slack_bytes"),
    ("--max-heap", "whole_peak_slack_bytes"),
])
def test_a_budget_that_racing_threads_may_have_broken_does_not_pass(
        heapscope, tmp_path, budget, gauge):
    writer = simulation()
    writer.snapshot(whole_peak_bytes=1000, **{gauge: 200})
    writer.save(tmp_path / "a.hsp")
    heapscope("check", f"{budget}=999", status=1)
    result = heapscope("check", f"{budget}=1199", status=2)
    assert "threads that raced" in " ".join(result.stdout.split())
    heapscope("check", f"{budget}=1200")
    is_told = "up to 200 B more" in " ".join(heapscope("report").stdout.split())
    assert is_told == (budget == "--max-peak")
