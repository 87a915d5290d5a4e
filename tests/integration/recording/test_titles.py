"""The titles that processes write over their arguments."""

import signal

import profile_reader
import pytest
from harness import wait_until


@pytest.fixture
def titles(program):
    return program("titles")


def test_each_worker_has_its_title(record, heapscope, titles):
    master, worker, untitled = record(titles, "workers").profiles
    assert [x.titles[-1] for x in (master, worker, untitled)] == ["master", "worker: one", "master"]
    assert worker.arguments == [str(titles), "workers"] and worker.end == "exit"
    assert ' title "worker: one"\n' in heapscope("dump", worker.path).stdout


@pytest.mark.parametrize("given", [{}, {"LD_PRELOAD": "libm.so.6"}])
def test_a_long_title_is_cut(record, titles, given):
    profile = record(titles, "long", env={**given, "ROOM": "y" * 300}).profile
    assert profile.titles[-1] == "x" * 256


def test_parsing_the_arguments_makes_no_title(record, titles):
    assert record(titles, "parse", "-v", "a,b").profile.titles == []


def test_unreadable_arguments_do_no_harm(record, titles):
    profile = record(titles, "hide").profile
    assert (profile.titles, profile.end) == ([], "exit")


def test_the_last_of_many_titles_survives_a_kill(background, host_command, titles, tmp_path):
    process = background(host_command("--profile-file=out.hsp", titles, "requests"))
    path = tmp_path / "out.hsp"
    wait_until(lambda: path.exists() and b"worker: idle" in path.read_bytes())
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert profile_reader.read(path).titles[-1] == "worker: idle"
    assert path.stat().st_size < 600_000  # All the titles would take 3.5 MB.
