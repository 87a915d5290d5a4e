"""`heapscope run` is invisible to the program and to its caller, and says what it wrote."""

import json
import os
import re
import shutil
import signal
from subprocess import PIPE

import pytest
from harness import heapscope_command, is_running, machine, wait_until

HINT = "heapscope: to read the result: "


def hinted_command(stderr):
    return stderr.splitlines()[-1].removeprefix(HINT)


def test_streams_arguments_and_status_pass_through(heapscope):
    script = 'read line; echo "$line|$1|$2"; echo oops >&2; exit 42'
    result = heapscope("run", "--", "sh", "-c", script, "sh", "--help", "", input="in\n", status=42)
    assert result.stdout == "in|--help|\n"
    assert [line for line in result.stderr.splitlines() if "heapscope: " not in line] == ["oops"]


@pytest.mark.parametrize("name", ["plain", "two words", "it's\n\x1b[31m", "-dash"])
def test_the_hint_is_a_command_that_works(heapscope, run, program, name):
    result = heapscope("run", f"--profile-file={name}", program("every_request"))
    assert len(result.stderr.splitlines()) == 3 and "\x1b" not in result.stderr
    report = run(["bash", "-c", hinted_command(result.stderr) + " --json"])
    assert len(json.loads(report.stdout)["processes"]) == 1


def test_children_are_followed_and_their_files_named(heapscope, program, tmp_path):
    result = heapscope("run", "sh", "-c", f"{program('every_request')}; exit 0")
    named = re.findall(r"^heapscope: wrote (.*)$", result.stderr, re.MULTILINE)
    assert sorted(named) == sorted(os.listdir(tmp_path))
    assert hinted_command(result.stderr).endswith(" report ./")
    processes = json.loads(heapscope("report", "--json").stdout)["processes"]
    assert str(program("every_request")) in [process["command"] for process in processes]


def test_says_when_no_program_was_selected(heapscope, host):
    assert "--only-process" in heapscope("run", *host, "--only-process=typo", "true").stderr


def test_no_temporary_file_is_left(heapscope, program, tmp_path):
    (tmp_path / "tmp").mkdir()
    heapscope("run", program("every_request"), env={"TMPDIR": tmp_path / "tmp"})
    assert os.listdir(tmp_path / "tmp") == []


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMI_RANK"])
def test_only_rank_0_prints_the_hint(heapscope, program, variable):
    assert heapscope("run", program("every_request"), env={variable: 1}).stderr == ""
    first = heapscope("run", program("every_request"), env={variable: 0})
    assert hinted_command(first.stderr).endswith(" report ./")


@pytest.fixture
def echo(background, program):
    command = heapscope_command("run", program("signal_echo"))
    return background(command, stdout=PIPE, stderr=PIPE)


def test_signals_reach_the_program(echo):
    echo.stdout.readline()
    for number in signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGWINCH, signal.SIGRTMIN:
        echo.send_signal(number)
        assert int(echo.stdout.readline()) == number
    echo.terminate()
    assert echo.wait(60) == 7
    assert HINT in echo.stderr.read()


def test_killing_run_kills_the_program(echo):
    pid = int(echo.stdout.readline())
    echo.kill()
    wait_until(lambda: not is_running(pid), timeout=10)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_run_dies_of_the_programs_signal(heapscope, number):
    script = f"kill -{number.value} $$"
    result = heapscope("run", "sh", "-c", script, status=-number)
    assert HINT in result.stderr


def test_the_status_survives_an_ignored_sigchld(run):
    run(["env", "--ignore-signal=CHLD", *heapscope_command("run", "sh", "-c", "exit 3")], status=3)


def test_a_closed_output_is_seen_at_once(background):
    command = heapscope_command("run", "sh", "-c", "exec >&-; read line")
    process = background(command, stdin=PIPE, stdout=PIPE)
    assert process.stdout.read() == ""
    assert process.poll() is None


def test_a_setuid_child_still_runs(heapscope, program, tmp_path):
    shutil.copy(program("every_request"), tmp_path / "privileged")
    (tmp_path / "privileged").chmod(0o4700)
    assert heapscope("run", "sh", "-c", "./privileged").stdout == "0\n"


def test_help_lists_the_tools_options(heapscope):
    text = heapscope("run", "--help").stdout
    assert "--record-from-start" in text and "--alloc-fn" in text


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "no program"),
        (["--depth=5"], "no program"),
        (["--time-unit=weeks", "touch", "ran"], "--time-unit"),
        (["--no-such-option", "touch", "ran"], "--no-such-option"),
        (["--tool=massif", "touch", "ran"], "--tool"),
        (["--profile-file=missing/x.hsp", "touch", "ran"], "missing/x.hsp"),
    ],
)
def test_unusable_arguments_are_refused(heapscope, tmp_path, arguments, cause):
    result = heapscope("run", *arguments, status=2)
    assert cause in result.stderr and HINT not in result.stderr
    assert not (tmp_path / "ran").exists()


def test_valgrinds_log_does_not_replace_a_profile(heapscope):
    heapscope("run", "--profile-file=x.hsp", "sh", "-c", "true")
    assert "replace a profile" in heapscope("run", "--log-file=x.hsp", "true", status=2).stderr
    heapscope("report", "x.hsp")


def test_a_missing_program_ends_as_in_a_shell(heapscope):
    assert "no-such-program" in heapscope("run", "no-such-program", status=127).stderr


@pytest.mark.skipif(machine() != "x86_64", reason="x86 code")
def test_child_of_another_platform_runs_unprofiled(heapscope, run, tmp_path):
    exit_with_7 = ".globl _start\n_start: mov $1, %eax\nmov $7, %ebx\nint $128\n"
    (tmp_path / "exit.s").write_text(exit_with_7)
    run(["gcc", "-m32", "-nostdlib", "-static", "exit.s", "-o", "exit32"])
    natively = run(["sh", "-c", "./exit32"], status=None).returncode
    if natively != 7:
        pytest.skip("this kernel does not run 32-bit programs")
    assert heapscope("run", "sh", "-c", "./exit32; echo $?").stdout == "7\n"
    assert "exit32 is for another platform" in heapscope("check", "--max-heap=1G", status=2).stderr
