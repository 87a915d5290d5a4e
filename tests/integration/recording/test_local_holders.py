"""Which local variable, of which function and thread, holds a block."""

import random
import re
import shutil
import signal

import pytest
from hosts import needs_triggers, valgrind_only
from system_programs import installed

import harness
from harness import PROGRAMS

CLIENT = harness.SOURCE / "heapscope/client"
KINDS = {
    1001: ("in_inlined", "inlined"),
    1002: ("in_block", "with_parameter"),
    1003: ("table", "with_aggregates"),
    1004: ("grid", "with_aggregates"),
    1005: ("in_pieces", "with_aggregates"),
    1006: ("in_pieces", "with_aggregates"),
    1007: ("parameter", "with_parameter"),
    1008: ("solver", "with_class"),
    1009: ("reference", "with_class"),
    1010: ("plain", "kinds"),
}
each_level = pytest.mark.parametrize("level", ["-O0", "-O2"])


@pytest.fixture
def build(program):
    def build_both(*flags, compiler="g++"):
        return program("local_holders", PROGRAMS / "local_holders_other.cpp", "-pthread", *flags,
                       compiler=installed(compiler))

    return build_both


def root_of(profile, size, inspection=0):
    (root,) = [holding.root for holding in profile.inspections[inspection].holders.holdings
               if holding.bytes == size]
    return root


def holder_of(profile, size):
    """The variable and its function."""
    root = root_of(profile, size)
    assert root.kind in ("stack", "register")
    return root.name, re.sub(r"(\(.*|::h[0-9a-f]{16})$", "", root.place.function)


def assert_all_kinds(profile, unnamed=()):
    assert {size: holder_of(profile, size) for size in KINDS} == {
        size: ("" if size in unnamed else name, function)
        for size, (name, function) in KINDS.items()}
    source = PROGRAMS / "local_holders.cpp"
    for size in KINDS.keys() - unnamed:
        root = root_of(profile, size)
        assert root.place.file == str(source)
        assert re.search(rf"\b{root.name}\b", source.read_text().splitlines()[root.place.line - 1])


@each_level
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_each_kind_of_variable(record, build, compiler, version, level):
    assert_all_kinds(record(build(level, version, compiler=compiler), "kinds").profile)


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-flto"),
    ("g++", "-gsplit-dwarf"),
    ("g++", "-gsplit-dwarf -gdwarf-4"),
    ("g++", "-no-pie -mstackrealign -mincoming-stack-boundary=3"),
    ("clang++", "-gsplit-dwarf -fuse-ld=mold"),
    ("clang++", "-ffunction-sections -Wl,--gc-sections -fuse-ld=lld"),
])
def test_other_ways_to_build(record, build, compiler, flags):
    profile = record(build("-O2", *flags.split(), compiler=compiler), "kinds").profile
    # A class's size is not sought in other .dwo files.
    assert_all_kinds(profile, unnamed=[1008] if "-gsplit-dwarf" in flags else [])


def test_a_separate_and_compressed_debug_file(record, build, run):
    run(["objcopy", "--only-keep-debug", "--compress-debug-sections", build("-O2"), "all.debug"])
    run(["objcopy", "-S", "--add-gnu-debuglink=all.debug", build("-O2"), "stripped"])
    assert_all_kinds(record("./stripped", "kinds").profile)


@each_level
def test_without_debug_information_the_function_is_named(record, build, level):
    profile = record(build(level, "-g0"), "kinds").profile
    assert {size: holder_of(profile, size) for size in KINDS} == {
        size: ("", function.replace("inlined", "with_parameter"))
        for size, (_, function) in KINDS.items()}


@valgrind_only
def test_a_file_that_was_replaced_gives_no_names(record, build, tmp_path):
    shutil.copy(build("-O0"), tmp_path / "running")
    shutil.copy(build("-O0", "-Dunnamed=misnamed"), tmp_path / "newer")
    assert holder_of(record("./running", "replaced", "newer").profile, 1019) == ("", "replaced")


@each_level
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("scenario, holders", [
    ("lambda", {1011: ("task", "lambda")}),
    ("shared_memory", {1012: ("earlier", "shared_memory")}),
    ("in_signal", {1015: ("in_handler", "handler"), 1016: ("below_handler", "interrupted")}),
    ("on_signal_stack", {1015: ("in_handler", "handler"), 1016: ("below_handler", "interrupted")}),
    ("coroutine", {1015: ("in_handler", "handler")}),
    ("deep", {1017: ("far_out", "deep")}),
])
def test_awkward_stacks(record, build, compiler, level, scenario, holders):
    profile = record(build(level, "-gdwarf-5", compiler=compiler), scenario).profile
    assert {size: holder_of(profile, size) for size in holders} == holders


@each_level
def test_another_threads_variable(record, build, level):
    profile = record(build(level), "other_thread").profile
    assert holder_of(profile, 1013) == ("of_worker", "worker")
    root = root_of(profile, 1013)
    assert (root.thread_name, root.is_main_thread) == ("worker", False)


@each_level
def test_threads_that_live_at_the_exit_keep_their_variables(record, build, level):
    profile = record("--inspect=yes", build(level), "exit_early").profile
    assert holder_of(profile, 1013) == ("of_worker", "worker")
    assert holder_of(profile, 1014) == ("of_leaver", "exit_early")
    assert root_of(profile, 1013).thread_name == "worker"
    assert root_of(profile, 1014).is_main_thread


@needs_triggers
@each_level
def test_at_a_trigger(record, build, level):
    profile = record("--inspect=yes", "--snapshot-at=step", build(level), "triggered").profile
    assert holder_of(profile, 1018) == ("at_trigger", "triggered")


@valgrind_only
def test_threads_that_a_signal_kills_keep_their_variables(record, build):
    profile = record("--inspect=yes", build("-O2"), "killed", status=-signal.SIGTERM).profile
    assert holder_of(profile, 1013) == ("of_worker", "worker")
    assert holder_of(profile, 1020) == ("of_victim", "killed")


@valgrind_only
def test_the_frames_of_a_thread_that_faulted_are_not_guessed(record, build):
    profile = record("--inspect=yes", build("-O0"), "faulted", status=-signal.SIGSEGV).profile
    assert holder_of(profile, 1013) == ("of_worker", "worker")
    assert holder_of(profile, 1021) == ("", "")


@pytest.mark.parametrize("section", ["info", "abbrev", "loclists"])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_damaged_debug_information_does_no_harm(record, build, run, tmp_path, section,
                                                is_compressed):
    run(["objcopy", "--only-keep-debug", *["--compress-debug-sections"] * is_compressed,
         build("-O2"), "all.debug"])
    table = run(["readelf", "-SW", "all.debug"]).stdout
    start, size = (int(number, 16) for number in re.search(
        rf"\.debug_{section} +\w+ +\w+ (\w+) (\w+)", table).groups())
    content = bytearray((tmp_path / "all.debug").read_bytes())
    chance = random.Random(1)
    for at in chance.sample(range(start + size // 2, start + size), 20):
        content[at] = chance.randrange(256)
    (tmp_path / "all.debug").write_bytes(content)
    run(["objcopy", "-S", "--add-gnu-debuglink=all.debug", build("-O2"), "stripped"])
    assert holder_of(record("./stripped", "kinds").profile, 1010)[1] == "kinds"


@each_level
def test_fortran(record, run, level):
    run([installed("gfortran"), "-g", level, f"-I{harness.SOURCE}", *harness.include_flags(),
         CLIENT / "libheapscope.c", CLIENT / "heapscope.f90",
         PROGRAMS / "local_holders_fortran.f90"])
    profile = record("./a.out").profile
    assert holder_of(profile, 1600) == ("field", "__work_MOD_solve")
    assert holder_of(profile, 2400) == ("levels", "__work_MOD_solve")


@pytest.mark.parametrize("level", [0, 2])
def test_rust(record, run, level):
    run(["gcc", "-c", "-fPIC", f"-I{harness.SOURCE}", *harness.include_flags(),
         CLIENT / "libheapscope.c"])
    run([installed("rustc"), "-g", f"-Copt-level={level}", "-Clink-arg=libheapscope.o",
         PROGRAMS / "local_holders.rs"])
    profile = record("./local_holders").profile
    assert holder_of(profile, 2001) == ("cache", "local_holders::serve")
    # When Rust 1.63 optimises, it does not say where this variable is.
    names = ("boxed", "") if level else ("boxed",)
    assert holder_of(profile, 2002) in [(name, "local_holders::serve") for name in names]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_example(record, run, compiler):
    run([installed(compiler), "-std=c++17", "-g", "-O2", *harness.include_flags(),
         harness.SOURCE / "examples/creep.cpp"])
    profile = record("--inspect=yes", "--record-from-start=no", "./a.out", "3").profile
    (stop,) = [found for found in profile.inspections if found.reason == "stop"]
    (holding,) = [holding for holding in stop.holders.holdings
                  if any("record_residual" in level.function for level in holding.site.stack)]
    assert (holding.root.name, holding.root.place.function) == ("monitor", "main")
