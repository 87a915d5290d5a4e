"""Each process has its own files, whatever it does."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import massif_reader
import profile_reader
import pytest
from hosts import needs_root


def test_inherited_blocks_are_kept_apart(record, program):
    parent, child = record(program("process_tree"), "inheritance").profiles
    assert (child.keys["parent_pid"], child.keys["run"]) == (parent.keys["pid"], parent.keys["run"])
    own_and_inherited = [(s.total(), s.total(inherited=True)) for s in child.requested]
    assert own_and_inherited == [(70, 1200), (75, 200)]
    assert (child.peak.total(), parent.final.total()) == (75, 1200)


def test_daemon_that_moves_and_closes_every_descriptor(record, program):
    profiles = record(program("process_tree"), "daemonize").profiles
    assert [(p.end, p.final.total()) for p in profiles] == [("exit", 0), ("exit", 70), ("exit", 70)]


@needs_root
def test_workers_that_drop_their_rights(record, program):
    with tempfile.TemporaryDirectory() as spare:
        os.chmod(spare, 0o777)
        recording = record(program("process_tree"), "unprivileged_worker", env={"TMPDIR": spare})
        (grandchild,) = map(profile_reader.read, Path(spare).glob("*.hsp"))
    assert [p.final.total() for p in (*recording.profiles, grandchild)] == [0, 70, 70]
    assert "Permission denied" in recording.messages and spare in recording.messages


def test_exec_finishes_both_files_and_continues_the_run(record, program, tmp_path):
    words = ("--trace-children=yes", "--massif-out-file=out", program("process_tree"), "exec_self")
    before, after = record(*words).profiles
    assert [(p.end, p.final.total()) for p in (before, after)] == [("exec", 430), ("exit", 70)]
    assert all(before.keys[key] == after.keys[key] for key in ("pid", "run"))
    peaks = [massif_reader.read(Path(p.keys["massif_file"])).peak.heap for p in (before, after)]
    assert peaks == [430, 70] and len(list(tmp_path.iterdir())) == 4


def test_only_process(record, program):
    words = (program("process_tree"), "spawn", program("founding_case"))
    recording = record("--trace-children=yes", "--only-process=found*", *words)
    assert recording.profile.peak.total() == 1_000_040
    assert recording.massif.peak.heap == 1_000_040


def test_two_runs_with_one_fixed_name(record, host_command, background, program):
    fixed = ("--profile-file=fixed.hsp", "--massif-out-file=fixed.out")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = background(host_command(*fixed, program("long_run"), "serve"), **pipes)
    assert server.stdout.readline() == "ready\n"
    recording = record(*fixed, program("founding_case"))
    server.communicate("x")
    assert [profile.peak.total() for profile in recording.profiles] == [8, 1_000_040]


@needs_root
def test_setuid_child_still_runs(record, program, tmp_path):
    privileged = shutil.copy(shutil.which("echo"), tmp_path / "privileged")
    os.chown(privileged, 65534, -1)
    os.chmod(privileged, 0o4755)
    words = ("--trace-children=yes", program("process_tree"), "spawn", privileged, "ran")
    recording = record(*words)
    assert recording.stdout == "ran\n"
    assert [profile.notes for profile in recording.profiles] == [[], ["uncounted-child"]]


def test_warning_of_a_wrapper_does_not_speak_for_its_child(record_with_tool, program):
    words = (program("process_tree"), "spawn", program("founding_case"))
    recording = record_with_tool("--trace-children=yes", "--record-from-start=no", *words)
    wrapper, _, child = recording.profiles
    assert f"true of process {wrapper.keys['pid']} alone" in recording.messages
    assert child.peak.total() == 40


def test_child_of_a_parent_that_took_a_snapshot_before_recording(record, program):
    recording = record("--record-from-start=no", program("process_tree"), "snapshot_then_fork")
    assert [(p.end, len(p.requested)) for p in recording.profiles] == [("exit", 1), ("exit", 0)]


@pytest.mark.parametrize("static", [False, True])
def test_only_a_static_parent_is_told_to_link_dynamically(record_with_tool, program, static):
    binary = program("process_tree", *["-static"] * static)
    recording = record_with_tool(binary, "snapshot_then_fork")
    assert "no allocation was intercepted" in recording.messages
    assert ("statically linked" in recording.messages) == static
    assert not static or [p.notes for p in recording.profiles] == [["uncounted-static"]] * 2
