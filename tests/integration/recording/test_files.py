"""Options, file names, and files that cannot be written."""

import os
import socket

import pytest

import massif_reader
import profile_reader


@pytest.mark.parametrize(
    "option, cause",
    [
        ("--depth=0", "--depth takes a number from 1 to 200, not '0'"),
        ("--record-from-start=maybe", "takes yes or no"),
        ("--time-unit=s", "i, ms or B"),
        ("--threshold=101", "a percentage"),
        ("--snapshot-every=soon", "a duration"),
        ("--max-profile-size=1", "a size of at least 4K"),
        ("--no-such-option=1", "--no-such-option"),
        ("--heapscope-out-file=missing/out", "missing/out: No such file or directory"),
        ("--profile-file=.", "Is a directory"),
        ("--profile-file=%q{HEAPSCOPE_UNSET}", "HEAPSCOPE_UNSET"),
        ("--profile-file=%z", "% must be followed by"),
    ],
)
def test_refused_before_the_program_starts(record, tmp_path, option, cause):
    recording = record(option, "echo", "started", status=None)
    assert cause in recording.stderr + recording.messages
    assert recording.status != 0 and recording.stdout == "" and not list(tmp_path.iterdir())


def test_refusal_leaves_an_older_file_alone(record, tmp_path):
    (tmp_path / "out").write_text("older")
    record("--massif-out-file=out", "--profile-file=missing/p", "true", status=None)
    assert (tmp_path / "out").read_text() == "older"


def test_profile_goes_beside_the_out_file(record, program, tmp_path):
    (tmp_path / "sub").mkdir()
    record("--heapscope-out-file=sub/%q{TAG}.%%", program("founding_case"), env={"TAG": "a b"})
    out_file, profile = sorted((tmp_path / "sub").iterdir())
    keys = profile_reader.read(profile).keys
    assert (out_file.name, profile.name) == ("a b.%", f"heapscope.{keys['pid']}.hsp")
    assert keys["massif_file"] == str(out_file)


@pytest.mark.parametrize("off, left", [("profile-file", "*.out.*"), ("massif-out-file", "*.hsp")])
def test_none_turns_a_file_off(record, program, tmp_path, off, left):
    assert "cannot write" not in record(f"--{off}=none", program("founding_case")).messages
    assert list(tmp_path.iterdir()) == list(tmp_path.glob(left)) != []


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"])
def test_names_carry_host_and_rank(record, program, variable):
    for rank in (0, 3):
        recording = record(program("founding_case"), env={variable: rank})
    first, last = recording.profiles
    assert last.path.name == f"heapscope.{socket.gethostname()}.r3.{last.keys['pid']}.hsp"
    assert (last.keys["rank"], last.keys["run"]) == ("3", first.keys["run"])


def test_commands_of_one_batch_script_are_separate_runs(record, program):
    batch = {"SLURM_JOB_ID": 77, "SLURM_PROCID": 0, "ENVIRONMENT": "BATCH"}
    for step in ({}, {}, {"SLURM_STEP_ID": 1}, {"SLURM_STEP_ID": 1}):
        recording = record(program("founding_case"), env={**batch, **step})
    assert len({profile.keys["run"] for profile in recording.profiles}) == 3


def test_file_size_limit_gives_one_warning(record, heapscope, program):
    recording = record(program("process_tree"), "outgrow_file_limit")
    assert recording.stdout == "done\n" and recording.messages.count("File too large") == 1
    totals = [state.total() for state in recording.profile.requested]
    assert totals == list(range(70, totals[-1] + 1, 70)) and recording.profile.end is None
    (massif,) = recording.folder.glob("heapscope.out.*")
    assert "cut off" in heapscope("report", massif).stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_full_disk_leaves_the_other_file_whole(record, program, tmp_path):
    files = ("--profile-file=/dev/full", "--massif-out-file=out")
    recording = record(*files, program("founding_case"))
    assert recording.messages.count("No space left on device") == 1
    assert massif_reader.read(tmp_path / "out").peak.heap == 1_000_040
