"""Fixtures. Those that run something do so in the test's tmp_path, with harness.run's options."""

import contextlib
import functools
import json
import os
import tempfile
from pathlib import Path
from subprocess import PIPE

import pytest

pytest.register_assert_rewrite("harness")

import harness  # noqa: E402
import surroundings  # noqa: E402
from commanded import CommandedServer  # noqa: E402
from system_programs import installed  # noqa: E402


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs"):
        installed(*mark.args)


@pytest.fixture(scope="session", autouse=True)
def fresh_surroundings():
    """The folder takes the FIFOs that a killed Valgrind leaves. Any user may write there."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o1777)
        surroundings.reset(Path(folder))
        yield


@pytest.fixture
def run(tmp_path):
    """run([word, ...], status=0, env={}, input=...) gives a CompletedProcess with text streams."""
    return functools.partial(harness.run, cwd=tmp_path)


@pytest.fixture
def heapscope(run):
    """heapscope("report", "--json", status=0)"""
    return lambda *arguments, **options: run(harness.heapscope_command(*arguments), **options)


@pytest.fixture
def ask(heapscope):
    """ask("top", path) gives the command's JSON."""
    return lambda *arguments: json.loads(heapscope(*arguments, "--json").stdout)


@pytest.fixture
def valgrind(run):
    """valgrind("--time-unit=B", program, tool="massif"); quiet, and heapscope by default."""

    def run_tool(*arguments, tool="heapscope", **options):
        return run(harness.valgrind_command(*arguments, tool=tool), **options)

    return run_tool


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """program("name", "-O2", compiler="clang") gives the path of tests/programs/name, built."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    return functools.partial(harness.compile_once, shared / "programs")


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """A folder that the build has been installed in."""
    folder = tmp_path_factory.mktemp("prefix")
    harness.make("install", f"prefix={folder}", f"libdir={folder}/lib")
    return folder


@pytest.fixture
def background(tmp_path):
    """background([word, ...], stdout=PIPE) gives a Popen, whose group ends with the test."""
    with contextlib.ExitStack() as stack:

        def start(command, **options):
            return stack.enter_context(harness.started(command, **{"cwd": tmp_path, **options}))

        yield start


@pytest.fixture(params=["valgrind", "native"])
def host(request):
    """The options of `heapscope run` for each way to record."""
    if request.param == "valgrind":
        return ()
    if not harness.built_with("NATIVE"):
        pytest.skip("built without native mode")
    return ("--native",)


@pytest.fixture
def triggers(host):
    """Skips where --start-at and its kin are refused."""
    if host and not harness.built_with("NATIVE_TRIGGERS"):
        pytest.skip("built without native triggers")


@pytest.fixture
def commanded_server(background, program, host):
    """commanded_server("--record-from-start=no") gives an idle one, under `heapscope run`."""

    def start(*tool_options, **options):
        words = (*host, *tool_options, program("commanded_server"))
        command = harness.heapscope_command("run", *words)
        return CommandedServer(background(command, stdin=PIPE, stdout=PIPE, **options))

    return start
