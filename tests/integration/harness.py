"""What the integration tests share: the build's paths, and ways to run and wait for things."""

import contextlib
import fcntl
import functools
import hashlib
import os
import platform
import re
import shlex
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

SOURCE = Path(__file__).resolve().parents[2]
PROGRAMS = SOURCE / "tests/programs"
BUILD = Path(os.environ.get("HEAPSCOPE_BUILD", SOURCE / "build")).resolve()
HEAPSCOPE = BUILD / "bin/heapscope"
# For a build with --disable-cli, which can only run.
READER = Path(os.environ.get("HEAPSCOPE_READER", HEAPSCOPE))
TOOL_FOLDER = BUILD / "libexec/heapscope"
EXTRA_TOOL_OPTIONS = shlex.split(os.environ.get("HEAPSCOPE_TEST_OPTIONS", ""))
TIMEOUT_SECONDS = 120
COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}

T = TypeVar("T")
Result = subprocess.CompletedProcess[Any]


@functools.cache
def configured(name: str) -> str:
    """The value that configure gave a variable, such as VALGRIND."""
    match = re.search(rf"^{name} = (.*)$", (BUILD / "Makefile").read_text(), re.MULTILINE)
    assert match, f"{BUILD}/Makefile does not set {name}"
    return match[1]


def built_with(feature: str) -> bool:
    """Whether config.h defines HAVE_FEATURE."""
    return f"#define HAVE_{feature} 1" in (BUILD / "config.h").read_text()


def machine() -> str:
    """The processor that heapscope was built for, as in x86_64 or aarch64."""
    return configured("host_cpu")


def is_emulated() -> bool:
    return machine() != platform.machine()


def heapscope_command(*arguments: object) -> list[object]:
    if arguments[:1] == ("run",):
        return [HEAPSCOPE, "run", *EXTRA_TOOL_OPTIONS, *arguments[1:]]
    return [READER, *arguments]


def valgrind_command(*arguments: object, tool: str = "heapscope") -> list[object]:
    # The tool's name is in the program's environment, whose size decides how its stack is aligned.
    padding = "x" * (len("heapscope") - len(tool))
    launcher = ["env", f"VALGRIND_LIB={TOOL_FOLDER}", f"PADDING={padding}", configured("VALGRIND")]
    options = EXTRA_TOOL_OPTIONS if tool == "heapscope" else []
    return [*launcher, "-q", f"--tool={tool}", *options, *arguments]


@contextlib.contextmanager
def started(
    command: Sequence[object], env: Mapping[str, object] | None = None, **options: Any
) -> Iterator[subprocess.Popen[Any]]:
    """A process in a group of its own, all of which is killed on leaving. `env` is added."""
    options.setdefault("stdin", subprocess.DEVNULL)
    if options.setdefault("text", True):
        options.setdefault("errors", "surrogateescape")
    environment = {**os.environ, **{key: str(value) for key, value in (env or {}).items()}}
    words = [os.fsdecode(word) if isinstance(word, bytes) else str(word) for word in command]
    with subprocess.Popen(words, env=environment, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def run(
    command: Sequence[object],
    status: int | None = 0,
    input: str | bytes | None = None,
    timeout: float = TIMEOUT_SECONDS,
    **options: Any,
) -> Result:
    """Runs to the end, captures both streams, and checks the exit status unless it is None."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with started(command, **options) as process:
        stdout, stderr = process.communicate(input, timeout)
    assert status in (None, process.returncode), (
        f"{shlex.join(map(str, command))} ended with {process.returncode}\n{stdout}\n{stderr}"
    )
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def make(*arguments: object) -> Result:
    # "-o all" keeps parallel tests from rebuilding what others are running.
    return run(["make", "-s", "-C", BUILD, "-o", "all", *arguments])


def wait_until(condition: Callable[[], T | None], timeout: float = 60) -> T:
    """Polls until `condition` gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"{condition} was still false after {timeout} s"
        time.sleep(0.05)
    return value


def is_running(pid: int) -> bool:
    """False for a zombie too: in a container, nobody may collect an orphan."""
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def include_flags() -> list[str]:
    return [f"-I{SOURCE}/include", "-isystem", configured("VALGRIND_INCLUDEDIR")]


def compile_once(folder: Path, name: str, *flags: object, compiler: str | None = None) -> Path:
    """Builds tests/programs/NAME under `folder`, unless another test or worker has done so."""
    candidates = [PROGRAMS / f"{name}{suffix}" for suffix in ("", *COMPILERS)]
    source = next((path for path in candidates if path.is_file()), None)
    assert source, f"there is no program {name} in {PROGRAMS}"
    command = [compiler or COMPILERS[source.suffix], "-g", "-O0", *include_flags(), source, *flags]
    output = folder / hashlib.sha256(repr(command).encode()).hexdigest()[:12] / source.stem
    output.parent.mkdir(parents=True, exist_ok=True)
    with open(output.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not output.exists():
            run([*command, "-o", output], cwd=output.parent)
    return output


def words(result: subprocess.CompletedProcess[str]) -> str:
    """The output with single spaces, so that a test does not depend on where lines wrap."""
    return " ".join(result.stdout.split())
