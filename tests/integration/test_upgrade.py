"""An installed heapscope whose Valgrind has been replaced asks for a rebuild."""

import shutil

import pytest

import harness
from harness import configured

VERSION = configured("VALGRIND_VERSION")
PLATFORM = configured("VALGRIND_PLATFORM")


@pytest.fixture
def tools(tmp_path):
    """The tool folder of a prefix in tmp_path, whose links the test may replace."""
    (tmp_path / "bin").mkdir()
    shutil.copy(harness.HEAPSCOPE, tmp_path / "bin")
    folder = tmp_path / "libexec/heapscope"
    folder.mkdir(parents=True)
    for path in harness.TOOL_FOLDER.iterdir():
        (folder / path.name).symlink_to(path)
    return folder


@pytest.fixture(params=["run", "valgrind"])
def start(request, run, tools):
    """start(refused) gives what a run printed: the program's output, and the unwrapped message."""
    if request.param == "run":
        launcher, refusal = ["bin/heapscope", "run"], 2
    else:
        launcher, refusal = [configured("VALGRIND"), "-q", "--tool=heapscope"], 1

    def start_program(refused):
        result = run([*launcher, "echo", "ran"], env={"VALGRIND_LIB": tools},
                     status=refusal if refused else 0)
        return result.stdout, " ".join(result.stderr.replace("heapscope: ", "", 1)
                                       .replace("\nheapscope: ", " ").split())

    return start_program


def install_valgrind(tools, version):
    """Leaves the folder as if another build of Valgrind had been installed."""
    none = tools / f"none-{PLATFORM}"
    content = none.read_bytes().replace(VERSION.encode(), version.encode())
    none.unlink()
    none.write_bytes(content + b"another build")


@pytest.mark.parametrize("version", ["3.99.0", f"{VERSION}.GIT"])
def test_another_version_is_refused_before_the_program_runs(start, tools, tmp_path, version):
    install_valgrind(tools, version)
    output, message = start(refused=True)
    assert output == ""
    assert message.startswith(
        f"rebuild heapscope: it was built for Valgrind {VERSION}, but Valgrind is now {version}. ")
    assert list(tmp_path.glob("heapscope.*")) == []


def test_another_build_of_the_same_version_is_fine(start, tools):
    install_valgrind(tools, VERSION)
    assert start(refused=False)[0] == "ran\n"


def test_a_removed_valgrind_is_named(start, tools):
    preload = tools / f"vgpreload_core-{PLATFORM}.so"
    preload.unlink()
    preload.symlink_to("/nonexistent")
    output, message = start(refused=True)
    assert output == "" and message.startswith("rebuild heapscope") and "is gone" in message
