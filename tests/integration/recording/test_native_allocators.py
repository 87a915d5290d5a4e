"""Native mode finds other allocators however they are loaded, and feigns none that is not there."""

import errno
import shutil
import struct
from pathlib import Path

import harness
import pytest
from allocators import ALLOCATORS, LINKS, PLUGIN, check_counts
from hosts import native_only

pytestmark = native_only

LIBRARY = harness.TOOL_FOLDER / "libheapscope-native.so"


@pytest.fixture
def library_path(run):
    return lambda name: run(["gcc", f"-print-file-name={name}"]).stdout.strip()


@pytest.fixture
def exports(run):
    def names(path):
        lines = run(["nm", "-D", "--defined-only", path]).stdout.splitlines()
        return {line.split()[-1].split("@")[0] for line in lines}

    return names


def test_an_allocator_that_binds_its_own_calls_lazily(record, program, library_path, tmp_path):
    def entry(tag, value):
        return struct.pack("<QQ", tag, value)

    flags, flags_1, bind_now, static_tls, now = 0x1E, 0x6FFFFFFB, 0x8, 0x10, 0x1
    image = Path(library_path("libmimalloc.so")).read_bytes()
    image = image.replace(entry(flags, bind_now | static_tls), entry(flags, static_tls))
    image = image.replace(entry(flags_1, now), entry(flags_1, 0))
    # Lazy binding writes to the table that PT_GNU_RELRO protects.
    image = image.replace(struct.pack("<II", 0x6474E552, 4), struct.pack("<II", 0, 4), 1)
    (tmp_path / "libmimalloc.so.2").write_bytes(image)
    built = program("other_allocators", *LINKS["before-libc"], "-lmimalloc")
    check_counts(record("--record-from-start=no", built, env={"LD_LIBRARY_PATH": tmp_path}))


def test_a_block_from_before_the_first_malloc_is_counted(record, program):
    early = program("native_early_block", *PLUGIN, "-Wl,--no-as-needed", "-lmimalloc")
    built = program("plugin_loader", "-Wl,--no-as-needed", early)
    assert record(built).profile.final.by_function()["allocate_early"] == 4321


def test_a_second_copy_of_an_allocator_gets_one_warning(record, program, library_path, tmp_path):
    original = library_path("libtbbmalloc.so")
    copies = [shutil.copy(original, tmp_path / f"libcopy{number}.so") for number in (1, 2)]
    recording = record(program("plugin_loader"), original, *copies)
    assert recording.profile.notes == ["uncounted-allocator"]
    assert "libcopy1.so is not counted, because another copy" in recording.messages


def test_an_allocator_that_is_loaded_unseen_gets_a_warning(record, program):
    loader = program("plugin_loader", "-pg", "-rdynamic")
    plugin = program("other_allocators", *PLUGIN, *ALLOCATORS["tbb"])
    recording = record(loader, plugin)
    assert recording.profile.notes == ["uncounted-allocator"] and "LD_PRELOAD" in recording.messages
    next(recording.folder.glob("*.hsp")).unlink()
    preload = {"LD_PRELOAD": "libtbbmalloc.so.2"}
    check_counts(record("--record-from-start=no", loader, plugin, env=preload))


@pytest.mark.parametrize("preload", ["", "libjemalloc.so.2", "libmimalloc.so.2"])
def test_probes_find_what_they_find_without_the_profiler(
    record, run, program, library_path, exports, preload
):
    libraries = ("jemalloc", "tcmalloc_minimal", "mimalloc", "tbbmalloc")
    names = set().union(*(exports(library_path(f"lib{name}.so")) for name in libraries))
    standard = exports(library_path("libc.so.6")) | exports(library_path("libstdc++.so.6"))
    words = [program("native_probes"), *sorted(names - standard)]
    env = {"LD_PRELOAD": preload}
    assert record(*words, env=env).stdout == run(words, env=env).stdout


@pytest.mark.usefixtures("host")
def test_only_standard_functions_are_exported(library_path, exports):
    standard = exports(library_path("libc.so.6")) | exports(library_path("libstdc++.so.6"))
    # Older C libraries lack these, and the wrappers work without them.
    newer = {"free_sized", "free_aligned_sized", "close_range", "closefrom", "execveat"}
    names = {name for name in exports(LIBRARY) - standard - newer if "heapscope" not in name}
    assert names == {"__gmon_start__"}


def test_the_operators_work_without_a_cxx_runtime(record, program):
    assert record(program("native_c_operators")).profile.final.total("allocated_bytes") == 10


@pytest.mark.skipif(harness.machine() != "x86_64", reason="it names a version of amd64")
def test_the_current_version_of_a_function_is_called(record, program, tmp_path):
    (tmp_path / "text").write_text("exit\n")
    (tmp_path / "text").chmod(0o755)
    preload = {"LD_PRELOAD": program("native_old_dlsym", "-shared", "-fPIC")}
    recording = record(program("native_spawn"), "./text", env=preload)
    assert recording.stdout.split() == [str(errno.ENOEXEC)] * 2


def test_an_allocator_in_the_executable_gets_a_warning(record, program):
    recording = record(program("linked_allocator"))
    assert recording.profile.notes == ["uncounted-allocator"]
    assert "TBB's allocator is linked into the executable" in recording.messages
