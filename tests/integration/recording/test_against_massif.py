"""The installed Massif is the oracle."""

import pytest

import harness
import massif_reader
import random_program

ROOMY = "--max-snapshots=1000"
OPTIONS = [
    (),
    ("--threshold=0", "--detailed-freq=1"),
    ("--threshold=12.5", "--detailed-freq=3"),
    ("--depth=2", "--detailed-freq=2"),
    ("--alloc-fn=wrapper", "--alloc-fn=outer_wrapper", "--detailed-freq=1"),
    ("--ignore-fn=quiet", "--detailed-freq=1"),
    ("--heap-admin=0", "--peak-inaccuracy=0"),
    ("--heap-admin=100", "--peak-inaccuracy=20"),
    ("--show-below-main=yes", "--detailed-freq=4"),
    ("--fullpath-after=", "--detailed-freq=4"),
    ("--alloc-fn=main", "--detailed-freq=1"),
]


@pytest.fixture
def generated(run, tmp_path):
    def build(seed, calls=80):
        (tmp_path / "random.c").write_text(random_program.generate(seed, calls))
        run(["gcc", "-g", "-fno-builtin", "random.c", "-o", "random"])
        return "./random"

    return build


def shape(file):
    return [(s.heap, s.kind, s.tree and s.tree.lines()) for s in file.snapshots]


@pytest.mark.parametrize("seed, options", enumerate(OPTIONS), ids=str)
def test_same_snapshots_and_trees(compare, generated, seed, options):
    ours, massif = compare(ROOMY, *options, generated(seed))
    assert len(massif.snapshots) > 20
    assert shape(ours) == shape(massif)
    assert ours.header[1:] == massif.header[1:]


def test_same_instruction_counts_between_allocations(compare, generated):
    gaps = []
    for file in compare(ROOMY, generated(20)):
        times = [snapshot.time for snapshot in file.snapshots[1:]]
        gaps.append([later - earlier for earlier, later in zip(times, times[1:])])
    assert gaps[0] == gaps[1] and len(set(gaps[0])) > 5


def test_same_culling(compare, run, tmp_path):
    (tmp_path / "ramp.c").write_text(
        "#include <stdlib.h>\nint main(void) { void* last;\n"
        "for (int i = 0; i < 3000; ++i) last = malloc(16 + 16 * (i * 7 % 31));\n"
        "free(last); }"
    )
    run(["gcc", "-g", "ramp.c", "-o", "ramp"])
    ours, massif = compare("--time-unit=B", "--max-snapshots=25", "./ramp")
    common = [(s.time, s.heap, s.extra, s.kind) for s in massif.snapshots]
    assert [(s.time, s.heap, s.extra, s.kind) for s in ours.snapshots][: len(common)] == common
    assert len(ours.snapshots) == len(common) + 1, "the closing snapshot"


def test_closing_snapshot_sets_off_no_cull(compare, run, tmp_path):
    (tmp_path / "fill.c").write_text(
        "#include <stdlib.h>\nint main(int count, char** words) {\n"
        "for (int i = atoi(words[1]); i > 0; --i) malloc(400); }"
    )
    run(["gcc", "-g", "fill.c", "-o", "fill"])
    ours, massif = compare("--time-unit=B", "--max-snapshots=10", "./fill", 18)
    assert len(massif.snapshots) == 9 and massif.snapshots[-1].heap < 18 * 400
    assert [s.heap for s in ours.snapshots] == [*(s.heap for s in massif.snapshots), 18 * 400]


@pytest.mark.parametrize("ignored, depth, left", [("exported", 30, 7), ("exported", 1, 7),
                                                  ("main", 30, 1000)])
def test_ignore_fn_tests_the_first_frame_with_a_name(record, valgrind, run, tmp_path, ignored,
                                                     depth, left):
    (tmp_path / "hidden.c").write_text(
        "#include <stdlib.h>\nstatic void* inner(void) { return malloc(1000); }\n"
        "static void* outer(void) { return inner(); }\nvoid* exported(void) { return outer(); }"
    )
    (tmp_path / "user.c").write_text(
        "#include <stdlib.h>\nvoid* exported(void);\n"
        "int main(void) { void* small = malloc(7); free(exported()); free(small); }"
    )
    run(["gcc", "-shared", "-fPIC", "-s", "hidden.c", "-o", "libhidden.so"])
    run(["gcc", "-g", "user.c", "./libhidden.so", "-o", "user"])
    words = (f"--ignore-fn={ignored}", f"--depth={depth}", "./user")
    valgrind("--massif-out-file=massif.out", *words, tool="massif")
    assert massif_reader.read(tmp_path / "massif.out").peak.heap == left
    assert record(*words).profile.peak.total() == left


def test_alignment_sets_the_rounding(record_with_tool, program):
    recording = record_with_tool("--alignment=256", program("corrections"), "never_frees")
    assert (recording.massif.peak.heap, recording.massif.peak.extra) == (300, 212 + 2 * 8)


def test_milliseconds_advance(record, program):
    file = record("--time-unit=ms", program("long_run"), "churn_for_a_while").massif
    times = [snapshot.time for snapshot in file.snapshots]
    assert file.header[2] == "time_unit: ms" and times == sorted(times) and times[-1] >= 1400


def test_same_stack_peak(compare, program):
    words = ("--stacks=yes", "--peak-inaccuracy=0", "--time-unit=B")
    ours, massif = compare(*words, program("stack_shapes", "-O1"), "variable_frames")
    assert ours.peak.stacks == massif.peak.stacks > 8192


def test_same_pages_for_the_programs_own_malloc(compare, program):
    words = ("--pages-as-heap=yes", "--peak-inaccuracy=0", "--threshold=0")
    charged = []
    for file in compare(*words, program("founding_case")):
        charged.append([line for line in file.peak.tree.lines() if "founding_case.c" in line])
    assert charged[0] == charged[1] and charged[0]


def test_same_custom_blocks(compare, program):
    ours, massif = compare("--detailed-freq=1", "--threshold=0", program("pools"), "custom_blocks")
    assert shape(ours) == shape(massif)
    assert [s.extra for s in ours.snapshots] == [s.extra for s in massif.snapshots]


def test_same_files_from_monitor_commands(valgrind, program, tmp_path):
    results = []
    for tool in ("heapscope", "massif"):
        valgrind("--detailed-freq=2", program("pools"), "monitor_commands", tool=tool)
        names = ("plain.txt", "detailed.txt", "massif.vgdb.out")
        results.append([shape(massif_reader.read(tmp_path / name)) for name in names])
        results[-1].append((tmp_path / "live.ms").read_text().count("10000 0x"))
    assert results[0] == results[1]


@pytest.mark.parametrize("mode", ["allocs", "full"])
def test_same_xtree_totals(valgrind, run, program, mode):
    totals = []
    for tool in ("heapscope", "massif"):
        options = (f"--xtree-memory={mode}", f"--xtree-memory-file={tool}.kcg")
        valgrind(*options, program("pools"), "custom_blocks", tool=tool)
        text = run(["callgrind_annotate", "--auto=no", "--threshold=100", f"{tool}.kcg"]).stdout
        totals.append([line for line in text.splitlines() if "TOTALS" in line or "pools.c" in line])
    assert totals[0] == totals[1] and len(totals[0]) > 1


@pytest.mark.parametrize("name", ["sqlite3", "python", "threads"])
def test_real_programs_keep_their_output_and_peak(name, run, valgrind, program, tmp_path):
    query = (
        "create table t as with recursive n(i) as (select 1 union all select i + 1 from n "
        "where i < 5000) select i, hex(i * i) s from n; create index x on t(s); "
        "select count(*), max(s) from t;"
    )
    script = "d = {i: str(i) * 9 for i in range(5000)}; print(sum(map(len, d.values())))"
    command = {
        "sqlite3": lambda: ["sqlite3", ":memory:", query],
        "python": lambda: ["/usr/bin/python3", "-S", "-c", script],
        "threads": lambda: [program("threaded_maps", "-O1", "-pthread")],
    }[name]()
    # Python keeps its environment on the heap, so both tools must get the same.
    env = {"PYTHONHASHSEED": 0, "PYTHONMALLOC": "malloc", "VALGRIND_LIB": harness.TOOL_FOLDER}
    peaks = []
    for tool in ("heapscope", "massif"):
        words = ("--peak-inaccuracy=0", "--max-snapshots=10", "--massif-out-file=out", *command)
        assert valgrind(*words, tool=tool, env=env).stdout == run(command).stdout != ""
        peaks.append(massif_reader.read(tmp_path / "out").peak.heap)
    assert peaks[0] == pytest.approx(peaks[1], rel=0.001)
