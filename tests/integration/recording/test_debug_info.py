"""The tool's reading of debug information: the right lines, or a note that says what is missing."""

import random
import shutil
from pathlib import Path

import pytest

import harness

SOURCES = [harness.PROGRAMS / name for name in ("inlined_calls.cpp", "inlined_calls_other.cpp")]
FIRST = [("fill", ""), ("prepare", ""), ("take_step", ", first")]
SECOND = [("reserve", ""), ("from_other_file", ""), ("take_step", ", second")]
LIBRARY = ("-shared", "-fPIC", "-DMAIN=enter")


def place(function, suffix):
    """Where the comment for that call is."""
    (found,) = [
        (function, str(source), number)
        for source in SOURCES
        for number, line in enumerate(source.read_text().splitlines(), 1)
        if line.endswith(f"// in {function}{suffix}")
    ]
    return found


def stack_of(profile, size):
    (site,) = [site for site, counters in profile.final.sites.items() if counters["bytes"] == size]
    return [(level.function.split("(")[0], level.file, level.line) for level in site.stack]


def functions_of(profile, size):
    return [function for function, _, _ in stack_of(profile, size)]


def assert_right_lines(recording):
    for size, calls in ((1001, FIRST), (1002, SECOND)):
        assert stack_of(recording.profile, size)[:3] == [place(*call) for call in calls]
    assert (recording.profile.notes, recording.stderr) == ([], "")


@pytest.fixture
def build(program):
    def build_both(*flags, compiler="g++"):
        return program("inlined_calls", SOURCES[1], *flags, compiler=compiler)

    return build_both


@pytest.fixture
def split(run, tmp_path):
    """A program of the test's own, with its .dwo files in obj/."""
    (tmp_path / "obj").mkdir()
    run(["g++", "-g", "-gsplit-dwarf", "-c", *SOURCES], cwd=tmp_path / "obj")
    run(["g++", *(tmp_path / "obj").glob("*.o"), "-o", "split"])
    return tmp_path / "split"


@pytest.mark.parametrize("compiler, flags", [
    ("clang++", "-O0"),
    ("clang++", "-O2 -ffunction-sections -Wl,--gc-sections -fuse-ld=lld"),
    ("clang++", "-O2 -flto -fuse-ld=lld"),
    ("clang++", "-O2 -gsplit-dwarf -fuse-ld=mold"),
    ("clang++", "-O2 -gdwarf64 -gz"),
    ("g++", "-O2 -flto"),
    ("g++", "-O2 -gsplit-dwarf"),
    ("g++", "-O2 -gsplit-dwarf -gdwarf-4"),
    ("g++", "-O2 -gdwarf-2 -ffunction-sections -Wl,--gc-sections -fuse-ld=gold"),
    ("g++", "-O0 -Wl,--compress-debug-sections=zlib-gnu"),
])
def test_lines_and_inlined_calls(record_with_tool, build, compiler, flags):
    assert_right_lines(record_with_tool(build(*flags.split(), compiler=compiler)))


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_in_a_library(record_with_tool, build, program, linker):
    library = build(*LIBRARY, f"-fuse-ld={linker}", compiler="clang++")
    assert_right_lines(record_with_tool(program("library_host"), "call", library))


def test_in_a_separate_file(record_with_tool, build, run):
    run(["objcopy", "--only-keep-debug", build(compiler="clang++"), "all.debug"])
    run(["objcopy", "-S", "--add-gnu-debuglink=all.debug", build(compiler="clang++"), "stripped"])
    assert_right_lines(record_with_tool("./stripped"))


def test_zstd_leaves_at_least_functions_and_callers(record_with_tool, build):
    recording = record_with_tool(build("-O2", "-Wl,--compress-debug-sections=zstd"))
    if harness.built_with("ZSTD_DEBUG_SECTIONS"):
        assert_right_lines(recording)
    else:
        assert functions_of(recording.profile, 1002) == ["from_other_file", "take_step", "main"]
        assert recording.profile.notes == ["names-compressed"]
        assert "--compress-debug-sections=zlib" in recording.messages


def test_split_files_may_move_with_the_program(record_with_tool, split, tmp_path):
    for path in (tmp_path / "obj").glob("*.dwo"):
        shutil.move(path, tmp_path)
    assert_right_lines(record_with_tool(split))


def test_a_split_file_of_another_build_is_not_used(record_with_tool, split, tmp_path):
    shutil.copy(tmp_path / "obj/inlined_calls.dwo", tmp_path / "obj/inlined_calls_other.dwo")
    recording = record_with_tool(split)
    assert functions_of(recording.profile, 1002) == ["from_other_file", "take_step", "main"]
    assert recording.profile.notes == ["names-split-dwarf"]
    assert str(split) in recording.messages and "-gsplit-dwarf" in recording.messages


@pytest.fixture
def damaged(build, run, tmp_path):
    """damaged(section, change) gives a library in which that section's bytes were changed."""

    def damage(section, change):
        original, contents = build(*LIBRARY, compiler="clang++"), tmp_path / "section"
        run(["objcopy", f"--dump-section={section}={contents}", original, "/dev/null"])
        contents.write_bytes(change(contents.read_bytes()))
        run(["objcopy", f"--update-section={section}={contents}", original, "damaged.so"])
        return tmp_path / "damaged.so"

    return damage


def cut_short(data):
    return data[:len(data) // 2]


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_damage_is_told_of(record_with_tool, program, damaged, section):
    profile = record_with_tool(program("library_host"), "call", damaged(section, cut_short)).profile
    assert "take_step" in functions_of(profile, 1001)
    assert profile.notes == ["names-damaged"]


@pytest.mark.parametrize("section", [".debug_info", ".debug_abbrev", ".debug_line"])
def test_noise_does_not_stop_the_program(record_with_tool, program, damaged, section):
    def add_noise(data):
        chance = random.Random(1)
        return bytes(chance.randrange(256) if chance.random() < 0.01 else byte for byte in data)

    profile = record_with_tool(program("library_host"), "call", damaged(section, add_noise)).profile
    assert (profile.end, "take_step" in functions_of(profile, 1001)) == ("exit", True)


def test_an_object_outside_the_stacks_gets_no_note(record_with_tool, program, damaged):
    recording = record_with_tool(program("library_host"), "load", damaged(".debug_info", cut_short))
    assert (recording.profile.notes, recording.stderr) == ([], "")


def test_a_forked_child_gets_the_note_too(record_with_tool, program, damaged):
    recording = record_with_tool(program("library_host"), "fork", damaged(".debug_info", cut_short))
    assert [profile.notes for profile in recording.profiles] == [["names-damaged"]] * 2


def test_an_object_that_valgrind_cannot_read(record_with_tool, program, build, tmp_path):
    data = bytearray(build(*LIBRARY, compiler="clang++").read_bytes())
    section_count = slice(60, 62)
    data[section_count] = bytes(2)
    (tmp_path / "bare.so").write_bytes(data)
    profile = record_with_tool(program("library_host"), "call", "./bare.so").profile
    assert profile.notes == ["names-unreadable"]


@pytest.mark.skipif(not harness.built_with("DEFERRED_DEBUG_INFO"),
                    reason="this core asks for every object")
class TestDebuginfod:
    @pytest.fixture
    def with_mock(self, record_with_tool, program, tmp_path):
        """Records with a debuginfod-find that only logs. Gives the build ids that it was asked."""
        mock, log = tmp_path / "debuginfod-find", tmp_path / "asked"
        mock.write_text(f'#!/bin/sh\necho "$2" >>{log}\nexit 1\n')
        mock.chmod(0o755)
        log.touch()
        env = {"DEBUGINFOD_URLS": "file:///nowhere", "PATH": f"{tmp_path}:/usr/bin:/bin"}
        return lambda *words: (
            record_with_tool(program("library_host"), *words, env=env), log.read_text().split()
        )

    @pytest.mark.parametrize("action, flags, asks", [
        ("load", ["-g0"], False), ("call", ["-g0"], True), ("call", [], False)
    ])
    def test_is_asked_only_for_what_a_stack_lacks(self, with_mock, build, action, flags, asks):
        build_id = "0123456789abcdef"
        _, asked = with_mock(action, build(*LIBRARY, f"-Wl,--build-id=0x{build_id}", *flags))
        assert (build_id in asked) == asks

    @pytest.mark.parametrize("flags, notes", [([], []), (["-g0"], ["names-file-lost"])])
    def test_a_library_that_is_gone_when_needed(self, with_mock, build, tmp_path, flags, notes):
        library = Path(shutil.copy(build(*LIBRARY, *flags), tmp_path / "gone.so"))
        recording, _ = with_mock("remove", library)
        assert recording.profile.notes == notes
        assert "take_step" in functions_of(recording.profile, 1001)


@pytest.mark.parametrize("tables", ["-funwind-tables", "-fno-asynchronous-unwind-tables"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_discarded_code_does_not_lend_its_lines(record, run, tmp_path, linker, tables):
    # The linker moves the long function's lines to address 0, from where they reach over the rest.
    (tmp_path / "gc.c").write_text(
        "#include <stdlib.h>\nvoid* volatile kept;\n"
        "void leaf(void) { kept = malloc(70); }\nint main(void) { leaf(); }\n"
        "void unused(void) {\n" + "kept = 0;\n" * 2000 + "}\n")
    run(["gcc", "-g", "-ffunction-sections", tables, "-Wl,--gc-sections", f"-fuse-ld={linker}",
         "gc.c", "-o", "gc"])
    stack = stack_of(record("./gc").profile, 70)
    assert [(function, line) for function, _, line in stack] == [("leaf", 3), ("main", 4)]
