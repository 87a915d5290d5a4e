"""Fixtures for the tests of what gets recorded."""

import pytest

import harness
import massif_reader
import profile_reader


class Recording:
    """The result of a run, and the files that it left in its folder."""

    def __init__(self, result, folder):
        self.status, self.stdout, self.stderr = result.returncode, result.stdout, result.stderr
        self.folder = folder

    @property
    def messages(self):
        """What the profiler said, unwrapped."""
        lines = self.stderr.splitlines()
        return " ".join(x.removeprefix("heapscope: ") for x in lines if x.startswith("heapscope: "))

    @property
    def warnings(self):
        """The same, without the closing words of `heapscope run`."""
        return self.messages.partition("wrote heapscope.")[0].strip()

    @property
    def profiles(self):
        found = [profile_reader.read(path) for path in self.folder.glob("*.hsp")]
        return sorted(found, key=lambda profile: int(profile.keys["start_unix_us"]))

    @property
    def profile(self):
        (only,) = self.profiles
        return only

    @property
    def massif(self):
        (only,) = self.folder.glob("heapscope.out.*")
        return massif_reader.read(only)


@pytest.fixture
def host_command(host):
    """host_command(option, ..., program) gives the command, for each way to record."""
    if not host:
        return harness.valgrind_command
    return lambda *words: harness.heapscope_command("run", *host, *words)


@pytest.fixture
def record(host_command, run, tmp_path):
    """record(option, ..., program) gives a Recording, for each way to record."""
    return lambda *words, **options: Recording(run(host_command(*words), **options), tmp_path)


@pytest.fixture
def record_with_tool(valgrind, tmp_path):
    """The same, for what only the Valgrind tool does."""
    return lambda *words, **options: Recording(valgrind(*words, **options), tmp_path)


@pytest.fixture
def plugins(program):
    """Two libraries of one shape, by the name of the function that allocates in each."""
    names = ("plugin_alpha", "plugin_gamma")
    return {name: program("plugin", "-shared", "-fPIC", f"-DNAME={name}") for name in names}


@pytest.fixture
def compare(valgrind, tmp_path):
    """compare(option, ..., program) gives the files of heapscope and of Massif."""

    def run_both(*words, **options):
        files = []
        for tool in ("heapscope", "massif"):
            valgrind(f"--massif-out-file={tool}.out", *words, tool=tool, **options)
            files.append(massif_reader.read(tmp_path / f"{tool}.out"))
        return files

    return run_both
