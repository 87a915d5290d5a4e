"""Native mode serves the macros and names the code of any toolchain, or says what is missing."""


import harness
import pytest
from hosts import native_only

pytestmark = native_only

SOURCE = harness.PROGRAMS / "native_inlining.c"
LINES = SOURCE.read_text().splitlines()
STACK = [
    (name, next(n for n, line in enumerate(LINES, 1) if f"line of {name}" in line))
    for name in ("inner", "outer", "main")
]


def stack_of(recording):
    (site,) = recording.profile.final.sites
    assert all(frame.file in ("", str(SOURCE)) for frame in site.stack)
    return [(frame.function, frame.line) for frame in site.stack]


@pytest.fixture
def build(run):
    """Builds ./built in the test's folder, beside its .dwo file."""

    def compile_and_link(*flags, compiler="gcc"):
        run([compiler, "-g", "-O1", *flags, "-c", SOURCE, "-o", "built.o"])
        run([compiler, "built.o", "-o", "built"])

    return compile_and_link


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", ["-fPIE -pie", "-fno-pie -no-pie", "-O2 -flto -s"])
def test_the_macros_work_with_mold(record, run, program, compiler, flags):
    built = program("every_request", "-fuse-ld=mold", *flags.split(), compiler=compiler)
    assert run([built]).stdout == "0\n"
    profile = record("--record-from-start=no", built).profile
    assert ([state.name for state in profile.requested], profile.notes) == (["", "step"], [])


def test_the_first_headers_macros_still_work(record, program):
    profile = record("--record-from-start=no", program("native_old_header")).profile
    assert ([state.total() for state in profile.requested], profile.notes) == ([70], [])


@pytest.mark.parametrize("flags", ["-O0", "-O2 -s"])
def test_says_that_mold_has_disabled_the_first_headers_macros(record, program, flags):
    built = program("native_old_header", "-fuse-ld=mold", *flags.split())
    recording = record("--record-from-start=no", built)
    assert recording.profile.notes == ["requests-lost", "never-started"]
    assert "mold" in recording.messages and "Add it" not in recording.messages


def test_mold_is_not_blamed_for_a_program_without_macros(record, program):
    recording = record("--record-from-start=no", program("native_inlining", "-fuse-ld=mold"))
    assert recording.profile.notes == ["never-started"] and "mold" not in recording.messages


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_split_debug_information_is_read(record, build, compiler, version):
    build("-gsplit-dwarf", version, compiler=compiler)
    recording = record("./built")
    assert (stack_of(recording), recording.profile.notes) == (STACK, [])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_says_once_that_a_dwo_file_is_missing(record, build, compiler, tmp_path):
    build("-gsplit-dwarf", compiler=compiler)
    (tmp_path / "built.dwo").unlink()
    recording = record("./built")
    assert recording.profile.notes == ["names-split-dwarf"]
    assert f"{tmp_path}/built.dwo cannot be found" in recording.messages


def test_a_dwo_file_of_another_build_is_not_used(record, run, build):
    build("-gsplit-dwarf")
    run(["gcc", "-g", "-gsplit-dwarf", "-c", harness.PROGRAMS / "native_spawn.c", "-o", "built.o"])
    assert record("./built").profile.notes == ["names-split-dwarf"]


def test_a_dwo_file_may_be_overwritten_during_the_run(record, build):
    build("-gsplit-dwarf")
    profile = record("--trace-children=no", "./built", ": > built.dwo").profile
    assert (profile.final.total(), profile.notes) == (100, ["names-split-dwarf"])


def test_says_that_lto_with_split_dwarf_has_lost_names(record, run):
    run(["gcc", "-g", "-O1", "-flto", "-gsplit-dwarf", SOURCE, "-o", "built"])
    recording = record("./built")
    # Later versions of GCC do not split such a build.
    assert stack_of(recording) == STACK or recording.profile.notes == ["names-unreadable"]


@pytest.mark.parametrize("split", ["-gno-split-dwarf", "-gsplit-dwarf"])
def test_a_call_that_is_inlined_at_the_start_of_a_unit_is_seen(record, build, split):
    build("-O2", "-fno-reorder-functions", "-gdwarf-4", split)
    assert stack_of(record("./built")) == STACK


@pytest.mark.parametrize("method", ["zlib", "zlib-gnu", "zstd"])
def test_compressed_debug_information_is_read(record, run, build, method):
    if method == "zstd" and not harness.built_with("NATIVE_ZSTD"):
        pytest.skip("built without libzstd")
    build()
    run(["objcopy", f"--compress-debug-sections={method}", "built"])
    recording = record("./built")
    assert (stack_of(recording), recording.profile.notes) == (STACK, [])


@pytest.mark.parametrize(
    "method, section, offset, code",
    [
        ("zlib", ".debug_info", 0, "names-compressed"),  # the method of compression
        ("zstd", ".debug_info", 24, "names-compressed"),  # zstd's magic number
        ("none", ".debug_info", 4, "names-unreadable"),  # DWARF's version
        ("none", ".debug_line", 4, "names-unreadable"),
    ],
)
def test_says_that_debug_information_cannot_be_read(
    record, run, build, tmp_path, method, section, offset, code
):
    build()
    run(["objcopy", f"--compress-debug-sections={method}", "built"])
    words = run(["readelf", "-SW", "built"]).stdout.split()
    with open(tmp_path / "built", "r+b") as file:
        file.seek(int(words[words.index(section) + 3], 16) + offset)
        file.write(b"\x63")
    recording = record("./built")
    assert recording.profile.notes == [code] and f"{tmp_path}/built" in recording.messages
    assert [function for function, _ in stack_of(recording)[-2:]] == ["outer", "main"]


def test_says_that_the_file_that_dwz_shares_is_missing(record, run, build, tmp_path):
    build()
    (tmp_path / "link").write_bytes(b"gone.debug\0" + bytes(range(20)))
    run(["objcopy", "--add-section", ".gnu_debugaltlink=link", "built"])
    recording = record("./built")
    assert recording.profile.notes == ["names-shared-debug-file"]
    assert "gone.debug" in recording.messages
