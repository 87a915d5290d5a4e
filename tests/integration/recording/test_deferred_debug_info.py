"""The tool reads a separate debug file only when it names a frame, into tables of its own."""

import random
import re
import signal
from subprocess import PIPE

import pytest

import harness
import profile_reader

# The two builds have the same code, but their names, lines and sizes differ.
UNIT = """#include <stdlib.h>
extern void* volatile kept;
#line {line}
static inline __attribute__((always_inline)) void {name}_{unit}(void) {{ kept = malloc({size}); }}
void enter_{unit}(void) {{ {name}_{unit}(); }}
"""
FIRST_LINES = {"old": 100, "new": 200}
FIRST_SIZES = {"old": 7000, "new": 8000}


def expected_stack(name, unit):
    line, file = FIRST_LINES[name], f"{name}{unit}.c"
    return [(f"{name}_{unit}", file, line), (f"enter_{unit}", file, line + 1)]


def recorded_stack(profile, name, unit):
    size = FIRST_SIZES[name] + unit
    (site,) = [site for site, counters in profile.final.sites.items() if counters["bytes"] == size]
    return [(each.function, each.file.rpartition("/")[2], each.line) for each in site.stack[:2]]


@pytest.fixture
def library(run, tmp_path):
    """library("old") builds the stripped old.so and its old.debug."""

    def build(name, units=2, types=0, compression="zlib"):
        sources = [tmp_path / f"{name}{unit}.c" for unit in range(units)]
        for unit, source in enumerate(sources):
            filler = "".join(f"struct s{unit}_{n} {{ int a[{n + 1}]; }};\n" for n in range(types))
            source.write_text(filler + UNIT.format(
                name=name, unit=unit, line=FIRST_LINES[name], size=FIRST_SIZES[name] + unit))
        (tmp_path / "kept.c").write_text("void* volatile kept;\n")
        run(["gcc", "-g", "-fno-eliminate-unused-debug-types", "-shared", "-fPIC", *sources,
             "kept.c", "-o", f"{name}.so"])
        run(["objcopy", "--only-keep-debug", f"--compress-debug-sections={compression}",
             f"{name}.so", f"{name}.debug"])
        run(["objcopy", "-g", f"--add-gnu-debuglink={name}.debug", f"{name}.so"])
        return tmp_path / f"{name}.so"

    return build


class Host:
    """A running tests/programs/library_commands.c."""

    def __init__(self, process, folder):
        self.process, self.folder = process, folder

    def obey(self, *commands):
        for command in commands:
            print(command, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline() == "done\n"

    def profile(self):
        (path,) = self.folder.glob("*.hsp")
        return profile_reader.read(path)

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait() == 0
        return self.profile()


@pytest.fixture
def running(background, program, tmp_path):
    command = harness.valgrind_command(program("library_commands"))
    return Host(background(command, stdin=PIPE, stdout=PIPE), tmp_path)


@pytest.mark.parametrize("compression", ["none", "zlib", "zlib-gnu"])
def test_names_outlast_a_rebuild(library, running, tmp_path, compression):
    old, new = library("old", compression=compression), library("new", compression=compression)
    running.obey(f"load {old}")
    new.replace(old)
    # In place, so that neither an open file nor a mapping would keep the old contents.
    (tmp_path / "old.debug").write_bytes((tmp_path / "new.debug").read_bytes())
    running.obey("call enter_0")
    (tmp_path / "old.debug").write_bytes(b"")
    running.obey("call enter_1")
    profile = running.finish()
    for unit in (0, 1):
        assert recorded_stack(profile, "old", unit) == expected_stack("old", unit)
    assert profile.notes == []


def test_names_outlast_dlclose_and_do_not_pass_to_the_next_library(library, running, run):
    old, new = library("old"), library("new")
    run(["objcopy", "--remove-section=.gnu_debuglink", old, "bare.so"])
    running.obey(f"load {old}", "call enter_0", "close", f"load {new}", "call enter_0", "close")
    running.obey("load ./bare.so", "call enter_1", "close")
    profile = running.finish()
    for name in ("old", "new"):
        assert recorded_stack(profile, name, 0) == expected_stack(name, 0)
    assert recorded_stack(profile, "old", 1)[0] == ("enter_1", "", 0)


def test_names_outlast_kill_9(library, running):
    running.obey(f"load {library('old')}", "call enter_1")
    # The answer is written before the program blocks, which is when the tool saves its state.
    running.obey("close")
    running.process.send_signal(signal.SIGKILL)
    assert running.process.wait() == -signal.SIGKILL
    assert recorded_stack(running.profile(), "old", 1) == expected_stack("old", 1)


def test_the_units_of_a_long_stream_are_read_in_any_order(library, running):
    units = random.Random(1).sample(range(24), 24)
    running.obey(f"load {library('old', units=len(units), types=1500)}")
    running.obey(*(f"call enter_{unit}" for unit in units))
    profile = running.finish()
    for unit in units:
        assert recorded_stack(profile, "old", unit) == expected_stack("old", unit)
    assert profile.notes == []


@pytest.mark.skipif(not harness.built_with("TINFL_DECOMPRESS"),
                    reason="the core reads the stream, and gives up")
@pytest.mark.parametrize("section", [".debug_info", ".debug_line"])
def test_a_damaged_stream_is_told_of(library, running, run, tmp_path, section):
    old, debug_file = library("old", types=100), tmp_path / "old.debug"
    table = run(["readelf", "-SW", debug_file]).stdout
    fields = re.search(rf"{section} +PROGBITS +\w+ (\w+) (\w+)", table).groups()
    offset, size = (int(field, 16) for field in fields)
    data = bytearray(debug_file.read_bytes())
    data[offset + size * 3 // 4] ^= 0xFF
    debug_file.write_bytes(data)
    # The link holds a checksum of the file.
    run(["objcopy", "--remove-section=.gnu_debuglink", "--add-gnu-debuglink=old.debug", old])
    running.obey(f"load {old}", "call enter_0")
    profile = running.finish()
    assert recorded_stack(profile, "old", 0)[0] == ("enter_0", "", 0)
    assert profile.notes == ["names-damaged"]


def test_frames_in_the_c_library_have_massifs_names(valgrind, program, tmp_path):
    def frames(tool):
        valgrind("--massif-out-file=out", "--time-unit=B", "--threshold=0", "--detailed-freq=1",
                 "--max-snapshots=1000", "--fullpath-after=", "--read-inline-info=yes",
                 program("c_library_calls"), tool=tool)
        found = re.findall(r" 0x\w+: (.*)", (tmp_path / "out").read_text())
        # Only heapscope strips an allocation function that was inlined, as the loader's are.
        return {frame for frame in found if "rtld-malloc.h" not in frame}

    expected = frames("massif")
    if not any("strdup.c:" in frame for frame in expected):
        pytest.skip("the C library's debug package is not installed")
    assert frames("heapscope") == expected


@pytest.mark.parametrize("options", [[], ["--fullpath-after=tests/"], ["--sym-offsets=yes"]])
def test_valgrind_prints_a_stack_as_under_massif(valgrind, program, options):
    def stack(tool):
        result = valgrind(*options, "--read-inline-info=yes", program("c_library_calls"),
                          tool=tool)
        return re.findall(r"(?:at|by) 0x\w+: (.*)", result.stderr)

    expected = stack("massif")
    assert any(re.fullmatch(r"print_stack \(.*calls.c:\d+\)", frame) for frame in expected)
    assert stack("heapscope") == expected
