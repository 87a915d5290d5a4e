"""Each export, read by its real consumer, against `top` and `diff`."""

import gzip
import json
import os
import pty
import re
import shutil
from collections import Counter

import consumers
import harness
import pytest
from consumers import FORMATS, function_name, ms_print, query, ranking_of, read_csv
from profile_writer import AUTOMATIC, CHECKPOINT, REQUESTED, ProfileWriter


@pytest.fixture(scope="module")
def runs(program, tmp_path_factory):
    """The inputs, by name: real runs, and a folder of three ranks."""
    folder = tmp_path_factory.mktemp("runs")
    shapes = program("export_shapes")

    def record(name, scale, *options):
        harness.run(harness.heapscope_command(
            "run", f"--profile-file={name}.hsp", f"--heapscope-out-file={name}.out", *options,
            shapes, scale), cwd=folder)

    record("small", 1, "--disable-auto-snapshots=yes")
    record("large", 4)
    harness.run(harness.valgrind_command("--massif-out-file=massif", "--detailed-freq=3", shapes, 4,
                                         tool="massif"), cwd=folder)
    (folder / "ranks").mkdir()
    for rank in range(3):
        write_rank(rank).save(folder / f"ranks/heapscope.r{rank}.hsp")
    return {"profile": folder / "large.hsp", "small": folder / "small.hsp",
            "massif": folder / "massif", "folder": folder / "ranks"}


def write_rank(rank):
    writer = ProfileWriter(pid=10 + rank, rank=rank, start_unix_us=1_000_000)
    mesh = writer.site("refine mesh.c:12", "main main.c:3")
    halo = writer.site("exchange halo.c:7", "main main.c:4", thread=2)
    writer.allocate(writer.site("parent main.c:1", inherited=True), 999_999)
    writer.allocate(halo, 500)
    for step in range(4):
        writer.allocate(mesh, 1000 * (rank + 1))
        writer.snapshot("step", wall_us=100_000 * (step + 1))
    writer.free(halo, 500)
    writer.snapshot(kind=CHECKPOINT, wall_us=500_000)
    return writer


@pytest.fixture
def export(heapscope, tmp_path):
    """export("pprof", input, options...) gives the path of a new file."""
    numbers = iter(range(1000))

    def write(format_name, *arguments):
        path = tmp_path / f"export{next(numbers)}.{format_name}"
        assert heapscope("export", "--format", format_name, "-o", path, *arguments).stdout == ""
        return path

    return write


@pytest.fixture
def top(heapscope):
    return lambda *arguments: ranking_of(heapscope("top", "--json", *arguments).stdout)


@pytest.fixture
def diff(heapscope):
    return lambda *arguments: ranking_of(heapscope("diff", "--json", *arguments).stdout)


def by_function(rows, column):
    sums = Counter()
    for row in rows:
        sums[function_name(row)] += int(row[column])
    return consumers.without_zeros(sums)


SELECTIONS = [("profile", ()), ("profile", ("--at", "step", "--alloc-fn", "*wrapper*")),
              ("massif", ()), ("folder", ("--at", "2")),
              ("folder", ("--rank", "1", "--thread", "2"))]
selections = pytest.mark.parametrize("name, options", SELECTIONS)


@selections
def test_callgrind_annotate_agrees_with_top(runs, export, top, name, options):
    path = export("callgrind", runs[name], *options)
    assert consumers.callgrind_annotate(path) == top(runs[name], *options)


@selections
def test_pprof_agrees_with_top(runs, export, top, name, options):
    assert consumers.pprof(export("pprof", runs[name], *options)) == top(runs[name], *options)


@selections
def test_flame_graph_agrees_with_top(runs, export, top, name, options):
    path = export("folded", runs[name], *options)
    expected = top(runs[name], *options)
    assert ("all", expected.total) in consumers.flame_graph(path)
    flat = Counter()
    for line in path.read_text().splitlines():
        stack, count = line.rsplit(" ", 1)
        flat[stack.split(";")[-1]] += int(count)
    assert flat == expected.flat


@selections
def test_sqlite_agrees_with_top(runs, export, top, name, options):
    path = export("sqlite", runs[name], *options)
    where = "1" if "--at" in options else "is_peak"
    usage = query(path, f"SELECT * FROM site_usage WHERE {where}")
    within = query(path, "SELECT f.function, f.object, f.address, bytes FROM site_usage "
                         f"JOIN stack_functions f USING (stack_id) WHERE {where}")
    [whole] = query(path, f"SELECT sum(bytes) AS bytes FROM snapshots WHERE {where}")
    assert (whole["bytes"], by_function(usage, "bytes"), by_function(within, "bytes")) == top(
        runs[name], *options)
    assert query(path, "PRAGMA foreign_key_check") == []


@selections
def test_spreadsheet_agrees_with_top(runs, export, top, name, options):
    rows = consumers.spreadsheet(export("csv", runs[name], "--by", "function", *options))
    assert (sum(row["flat_bytes"] for row in rows), by_function(rows, "flat_bytes"),
            by_function(rows, "cum_bytes")) == top(runs[name], *options)


@selections
def test_ms_print_agrees_with_top(runs, export, top, name, options):
    at = () if "--at" in options else ("--at", "peak")
    path = export("massif", runs[name], "--threshold=0", *at, *options)
    expected = top(runs[name], *options)
    assert [row.heap for row in ms_print(path).rows] == [expected.total]
    if name == "folder":
        assert top(path) == expected


@pytest.mark.parametrize("metric, event, sample", [
    ("blocks", "Blocks", "inuse_objects"), ("allocated", "AllocatedBytes", "alloc_space"),
    ("allocations", "Allocations", "alloc_objects"), ("temporary", "Temporary", None)])
def test_other_counters(runs, export, top, metric, event, sample):
    arguments = (runs["profile"], "--metric", metric)
    expected = top(*arguments)
    assert expected.total > 0
    assert consumers.callgrind_annotate(export("callgrind", *arguments), event) == expected
    assert consumers.pprof(export("pprof", *arguments)) == expected
    assert ("all", expected.total) in consumers.flame_graph(export("folded", *arguments))
    rows = read_csv(export("csv", *arguments).read_text())
    assert by_function(rows, list(rows[0])[3]) == expected.flat
    if sample:
        path = export("pprof", runs["profile"], "--at", "step")
        assert consumers.pprof(path, f"-sample_index={sample}") == top(*arguments, "--at", "step")


@pytest.mark.parametrize("between_runs", [False, True])
def test_differences_agree_with_diff(runs, export, diff, between_runs):
    if between_runs:
        arguments = (runs["profile"], "--baseline", runs["small"], "--from", "first")
        expected = diff(runs["small"], runs["profile"], "--from", "first")
    else:
        arguments = (runs["small"], "--from", "first")
        expected = diff(*arguments)
    assert min(expected.flat.values()) == -50_000 and max(expected.flat.values()) > 0

    assert consumers.pprof(export("pprof", *arguments)) == expected
    rows = consumers.spreadsheet(export("csv", *arguments))
    assert by_function(rows, "flat_bytes") == expected.flat
    assert all(row["to_bytes"] - row["from_bytes"] == row["flat_bytes"] for row in rows)

    path = export("callgrind", *arguments)
    change = Counter(consumers.callgrind_annotate(path, "BytesUp").flat)
    change.subtract(consumers.callgrind_annotate(path, "BytesDown").flat)
    assert consumers.without_zeros(change) == expected.flat

    path = export("folded", *arguments)
    counts = [[int(word) for word in line.split()[-2:]] for line in path.read_text().splitlines()]
    assert sum(after - before for before, after in counts) == expected.total
    assert ("all", sum(after for _, after in counts)) in consumers.flame_graph(path)


def test_pprof_subtracts_a_base_itself(runs, export, diff):
    base = export("pprof", runs["small"], "--at", "first")
    later = export("pprof", runs["profile"], "--at", "step")
    assert consumers.pprof(later, "-base", base) == diff(
        runs["small"], runs["profile"], "--from", "first", "--to", "step")
    assert b"inuse_space" in gzip.decompress(later.read_bytes())


def test_frames_can_be_shaped(runs, export, top):
    path = export("pprof", runs["profile"], "--runtime-frames")
    assert consumers.pprof(path) == top(runs["profile"], "--runtime-frames") != top(runs["profile"])
    text = export("folded", runs["profile"], "--short-names", "--by", "line").read_text()
    assert re.search(r"^main \(export_shapes.cpp:\d+\);\S*spike \(export_shapes.cpp:\d+\) 900000$",
                     text.replace("(anonymous namespace)", ""), re.M)


def test_callgrind_annotates_the_source(runs, export, run):
    text = run(["callgrind_annotate", export("callgrind", runs["profile"])]).stdout
    assert re.search(r"^900,000 .*std::malloc\(900'000\);$", text, re.M)


def test_massif_export_is_the_recorders_file(runs, export):
    # The run's own file has run-time addresses, which differ from the profile's by whole pages.
    paths = export("massif", runs["small"]), runs["small"].with_suffix(".out")
    exported, own = (re.sub(r"0x[0-9A-F]*([0-9A-F]{3}):", r"\1:", x.read_text()) for x in paths)
    assert exported == own


@pytest.mark.parametrize("name", ["profile", "massif"])
def test_massif_history_has_the_peak(runs, export, top, name):
    path = export("massif", runs[name])
    report = ms_print(path)
    assert report.peak.heap == top(runs[name]).total
    assert [row.time for row in report.rows] == sorted(row.time for row in report.rows)
    if name == "massif":
        assert report.rows == ms_print(runs[name]).rows
        assert top(path) == top(runs[name])


def test_massif_export_skips_wrappers(runs, export):
    assert "wrapper" in export("massif", runs["small"], "--threshold=0").read_text()
    text = export("massif", runs["small"], "--threshold=0", "--alloc-fn", "*wrapper*").read_text()
    assert "wrapper" not in text and re.search(r"^ n\d: 2700 .*descend", text, re.M)


def test_a_killed_process_gets_its_massif_file(program, background, heapscope, top, tmp_path):
    process = background(harness.valgrind_command(program("export_shapes"), 1, "hang"))
    profile = tmp_path / f"heapscope.{process.pid}.hsp"
    harness.wait_until(lambda: "10477" in heapscope(
        "top", "--json", "--at", "final", profile, status=None).stdout)
    process.kill()
    process.wait()
    lost = tmp_path / f"heapscope.out.{process.pid}"
    assert "snapshot=" not in lost.read_text()

    heapscope("export", "--format", "massif", "-o", lost)
    report = ms_print(lost)
    assert report.peak.heap == top(profile).total
    assert report.rows[-1].heap == top(profile, "--at", "final").total
    [listed] = json.loads(heapscope("report", "--json", profile).stdout)["processes"]
    steps = {(row["time"], row["bytes"]) for row in listed["snapshots"] if row["requested"]}
    assert len(steps) == 4 and steps <= {(row.time, row.heap) for row in report.rows}
    assert top(lost, "--at", "last").total == report.rows[-1].heap


@pytest.mark.parametrize("kind", [AUTOMATIC, REQUESTED])
def test_long_history_is_thinned_evenly(export, tmp_path, kind):
    writer = ProfileWriter(max_snapshots=20)
    site = writer.site("grow a.c:1")
    for step in range(5000):
        writer.allocate(site, 8)
        if step == 1234:
            writer.allocate(site, 1_000_000)
            writer.snapshot(kind=CHECKPOINT)
            writer.free(site, 1_000_000)
        writer.snapshot(kind=kind)
    writer.allocate(site, 1)
    writer.snapshot(kind=CHECKPOINT)
    path = writer.save(tmp_path / "long.hsp", complete=False)

    report = ms_print(export("massif", path))
    heaps = [row.heap for row in report.rows if row != report.peak]
    assert (len(report.rows), report.peak.heap) == (20, 1_000_000 + 8 * 1235)
    assert (heaps[0], heaps[-1]) == (8, 40_001)
    times = [row.time for row in report.rows]
    assert max(after - before for before, after in zip(times, times[1:])) < 2.5 * times[-1] / 19
    assert len(ms_print(export("massif", path, "--max-snapshots", 300)).rows) == 300


def test_processes_are_summed_by_the_wall_clock(export, top, tmp_path):
    for pid, start_us, size in ((1, 0, 100), (2, 300_000, 2000), (3, 900_000, 500)):
        writer = ProfileWriter(pid=pid, start_unix_us=5_000_000 + start_us)
        writer.allocate(writer.site(f"work{pid} a.c:{pid}"), size)
        writer.snapshot(wall_us=0)
        writer.snapshot(kind=CHECKPOINT, wall_us=400_000)
        writer.save(tmp_path / f"{pid}.hsp")
    path = export("massif", tmp_path)
    report = ms_print(path)
    assert report.peak == (300, 2100, 2100) and report.rows[-1] == (1300, 500, 500)
    assert list(dict.fromkeys(row.heap for row in report.rows)) == [100, 2100, 2000, 0, 500]
    assert top(path).flat == {"work1": 100, "work2": 2000}


def test_a_folder_gets_a_massif_file_for_each_process(runs, heapscope, tmp_path):
    heapscope("export", "--format", "massif", runs["folder"], "-o", "each/")
    assert {path.name: ms_print(path).peak.heap for path in (tmp_path / "each").iterdir()} == {
        f"heapscope.r{rank}.massif": 500 + 4000 * (rank + 1) for rank in range(3)}


@pytest.mark.parametrize("name", ["profile", "massif", "folder"])
def test_timelines_agree_with_report(runs, export, heapscope, name):
    listed = json.loads(heapscope("report", "--json", runs[name]).stdout)["processes"]
    expected = [{"pid": process["pid"], "snapshot": row["index"], **row}
                for process in listed for row in process["snapshots"]]
    database = export("sqlite", runs[name])
    for rows in (consumers.spreadsheet(export("csv", runs[name])),
                 query(database, "SELECT * FROM snapshots JOIN processes USING (process_id)")):
        for key in ("pid", "snapshot", "name", "time", "bytes", "blocks", "extra_bytes",
                    "inherited_bytes", "resident_bytes", "wall_us"):
            assert [row.get(key) for row in rows if row.get("snapshot") is not None] == [
                row[key] for row in expected]
        assert sum(row["is_peak"] for row in rows) == len(listed)
    assert query(database, "SELECT * FROM snapshots s WHERE has_stacks AND bytes != (SELECT "
                           "total(bytes) FROM site_usage WHERE snapshot_id = s.snapshot_id)") == []
    assert query(database, "SELECT pid, peak_bytes, final_bytes FROM process_summary") == [
        {key: process[key] for key in ("pid", "peak_bytes", "final_bytes")} for process in listed]


def test_sqlite_views(runs, export):
    path = export("sqlite", runs["folder"])

    def rows(columns, view):
        return [tuple(row.values()) for row in query(path, f"SELECT {columns} FROM {view}")]

    assert rows("function, bytes, blocks", "peak_functions") == [
        ("refine", 24000, 12), ("exchange", 1500, 3)]
    assert rows("function, bytes", "peak_cumulative")[0] == ("main", 25500)
    assert rows("file, line, bytes", "peak_lines") == [("mesh.c", 12, 24000), ("halo.c", 7, 1500)]
    assert rows("function, bytes", "final_lines") == [("refine", 24000)]
    assert rows("function, allocated_blocks", "allocating_lines") == [
        ("refine", 12), ("exchange", 3)]
    assert rows("name, steps", "series") == [("step", 4)] * 3
    assert rows("process_id, function, bytes_per_step", "series_changes") == [
        (3, "refine", 3000), (2, "refine", 2000), (1, "refine", 1000)]
    assert rows("*", "steps")[1] == ("step", 1, 3, 2500, 4500, 6500)
    assert rows("function", "stack_frames WHERE stack_id = 1") == [("refine",), ("main",)]


def test_the_manual_covers_the_schema_and_its_queries_run(runs, export):
    path = export("sqlite", runs["profile"])
    manual = (harness.SOURCE / "docs/exports.md").read_text()
    for row in query(path, "SELECT m.name AS relation, c.name FROM sqlite_master m, "
                           "pragma_table_info(m.name) c WHERE m.type IN ('table', 'view')"):
        assert f"`{row['relation']}`" in manual and f"`{row['name']}`" in manual, row
    examples = re.findall(r"```sql\n(.*?)```", manual, re.S)
    assert examples and all(query(path, "\n" + example) for example in examples)


@pytest.mark.parametrize("format_name", FORMATS)
def test_pipes_work_at_both_ends(runs, export, heapscope, tmp_path, format_name):
    data = runs["small"].read_bytes()
    piped = tmp_path / "piped"
    piped.write_bytes(heapscope("export", "-f", format_name, "-", input=data, text=False).stdout)
    direct = export(format_name, runs["small"])
    if format_name == "sqlite":
        assert query(piped, "SELECT * FROM site_usage") == query(direct, "SELECT * FROM site_usage")
    else:
        expected = direct.read_bytes().replace(bytes(runs["small"]), b"standard input")
        assert piped.read_bytes() == expected


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_failed_export_leaves_the_file_as_it_was(runs, heapscope, run, tmp_path, format_name):
    shutil.copytree(runs["folder"], tmp_path / "damaged")
    last = tmp_path / "damaged/heapscope.r2.hsp"
    data = bytearray(last.read_bytes())
    data[-20] ^= 0xFF
    last.write_bytes(data)
    (tmp_path / "old").write_text("precious")
    arguments = ("export", "-f", format_name, "-o", "old")

    assert "damaged" in heapscope(*arguments, "damaged", status=2).stderr
    assert "nowhere" in heapscope(*arguments, runs["small"], "--at", "nowhere", status=2).stderr
    disk_full = ["sh", "-c", 'trap "" XFSZ; ulimit -f 0; exec "$@"', "sh"]
    result = run([*disk_full, *harness.heapscope_command(*arguments, runs["small"])], status=2)
    assert "cannot write old" in result.stderr
    assert (tmp_path / "old").read_text() == "precious"
    assert sorted(os.listdir(tmp_path)) == ["damaged", "old"]


@pytest.mark.parametrize("command", [
    *(("export", "--format", name, "-o") for name in FORMATS),
    ("check", "--max-peak", "1G", "--junit"), ("check", "--max-peak", "1G", "--markdown")])
def test_no_command_overwrites_its_input(runs, heapscope, tmp_path, command):
    profile = tmp_path / "in.hsp"
    shutil.copy(runs["small"], profile)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/soft").symlink_to(profile)
    os.link(profile, tmp_path / "links/hard")
    attempts = [("in.hsp", "in.hsp"), ("links/soft", "in.hsp"), ("links/hard", "."), ("in.hsp",),
                ("in.hsp", "-")]
    if not {"massif", "sqlite"} & set(command):
        attempts.append(("in.hsp", runs["profile"], "--baseline", "."))
    for attempt in attempts:
        with profile.open() as stdin:
            assert "is an input" in heapscope(*command, *attempt, status=2, stdin=stdin).stderr
    assert profile.read_bytes() == runs["small"].read_bytes()


@pytest.mark.parametrize("format_name", FORMATS)
def test_a_filter_does_not_expose_the_other_inputs(runs, heapscope, tmp_path, format_name):
    shutil.copytree(runs["folder"], tmp_path, dirs_exist_ok=True)
    result = heapscope("export", "-f", format_name, "--rank", 0, "-o", "heapscope.r1.hsp", status=2)
    assert "is an input" in result.stderr


@pytest.mark.parametrize("format_name", FORMATS)
def test_processes_without_a_snapshot_do_not_stop_the_rest(runs, heapscope, tmp_path, format_name):
    shutil.copytree(runs["folder"], tmp_path, dirs_exist_ok=True)
    ProfileWriter(pid=5).save(tmp_path / "stillborn.hsp", complete=False)
    heapscope("export", "-f", format_name, "-o", "whole")
    result = heapscope("export", "-f", format_name, "-o", "step", "--at", "step")
    assert "left out 1 of 4 processes" in result.stderr
    assert (tmp_path / "whole").stat().st_size > 0 and (tmp_path / "step").stat().st_size > 0


@pytest.mark.parametrize("name, arguments, message", [
    ("small", (), "choose a format"),
    ("small", ("-f", "massif", "--from", "0"), "callgrind, pprof, folded or csv, not massif"),
    ("small", ("-f", "pprof", "--by", "line"), "--by needs --format folded or csv"),
    ("small", ("-f", "folded", "--by", "file"), "--by function or --by line"),
    ("small", ("-f", "csv", "--threshold", "1"), "need --format massif"),
    ("small", ("-f", "csv", "--at", "1", "--to", "2"), "choose one"),
    ("small", ("-f", "massif", "--max-snapshots", "2"), "from 10 to 1000"),
    ("small", ("-f", "csv", "-o", "missing/out"), "cannot write missing/out"),
    ("massif", ("-f", "folded", "--metric", "blocks"), "only live bytes")])
def test_refusals_name_the_cause(runs, heapscope, name, arguments, message):
    result = heapscope("export", runs[name], *arguments, status=2)
    assert message in result.stderr and result.stdout == ""


def test_binary_formats_are_kept_from_a_terminal(runs, heapscope):
    outer, inner = pty.openpty()
    with open(outer), open(inner) as terminal:
        result = heapscope("export", "-f", "pprof", runs["small"], stdout=terminal, status=2)
    assert "name a file with -o" in result.stderr


def test_an_empty_heap_is_still_readable(export, tmp_path):
    writer = ProfileWriter()
    writer.snapshot()
    path = writer.save(tmp_path / "empty.hsp")
    assert ms_print(export("massif", path)).rows == [(1000, 0, 0)]
    assert consumers.pprof(export("pprof", path)) == (0, {}, {})
    assert consumers.callgrind_annotate(export("callgrind", path)) == (0, {}, {})
    assert query(export("sqlite", path), "SELECT * FROM peak_functions") == []
    assert export("csv", path, "--by", "stack").read_text().count("\n") == 1
