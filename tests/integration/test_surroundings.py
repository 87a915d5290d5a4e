"""The suite does not depend on how it was started, and CI skips nothing that it should have."""

import signal
import sys

import pytest

import harness
from system_programs import installed


def pytest_on(run, *tests, **options):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    return run(command, cwd=harness.SOURCE, **options).stdout


def test_a_child_inherits_nothing(run):
    script = "grep -E '^(SigIgn|SigBlk|Umask)' /proc/self/status; echo ${VALGRIND_OPTS-unset}"
    assert run(["sh", "-c", script]).stdout.split() == [
        "Umask:", "0022", "SigBlk:", "0" * 16, "SigIgn:", "0" * 16, "unset"]


def test_not_even_from_an_odd_parent(run):
    def be_odd():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    output = pytest_on(run, f"{__file__}::test_a_child_inherits_nothing", preexec_fn=be_odd,
                       umask=0o077, env={"VALGRIND_OPTS": "--heap=no"})
    assert "1 passed" in output


@pytest.mark.parametrize("ci, outcome", [("true", pytest.fail), ("", pytest.skip)])
def test_a_missing_program_fails_only_in_ci(monkeypatch, ci, outcome):
    monkeypatch.setenv("CI", ci)
    with pytest.raises(BaseException, match="no-such-browser is not installed") as raised:
        installed("no-such-browser")
    assert raised.type is outcome.Exception
