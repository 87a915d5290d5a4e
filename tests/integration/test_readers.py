"""The two readers, on good, strange and bad files."""

import bz2
import gzip
import json
import lzma
import random
import re

import pytest

import harness
import profile_writer as pw

FIXTURES = harness.SOURCE / "tests/fixtures"
HEAD = "desc: (none)\ncmd: ./sim 3\ntime_unit: B\n"
TREE = """\
n3: 1000 (heap allocation functions) malloc/new/new[], --alloc-fns, etc.
 n1: 600 0x10A: allocate (new_allocator.h:137)
  n2: 600 0x10A: push_back (stl_vector.h:1287)
   n0: 590 0x10B: Grid::größe(int (*)(int)) (my grid (2).cpp:12)
   n0: 10 in 2 places, all below massif's threshold (1.00%)
 n0: 395 0x20C: run()::{lambda()#1}::operator()() const (in /opt/libx.so)
 n0: 5 in 1 place, below massif's threshold (01.00%)
"""


def zstd(data, *command):
    return harness.run([*(command or ["zstd"]), "-c"], input=data, text=False).stdout


def snapshot(number, size, tree=None):
    return (f"#-----------\nsnapshot={number}\n#-----------\ntime={number * 10}\n"
            f"mem_heap_B={size}\nmem_heap_extra_B=8\nmem_stacks_B=0\n"
            + (f"heap_tree=detailed\n{tree}" if tree else "heap_tree=empty\n"))


MASSIF = (HEAD + snapshot(0, 0) + snapshot(1, 1000, TREE) + snapshot(2, 5 << 32)).encode()


def staircase(steps=3):
    writer = pw.ProfileWriter()
    site = writer.site("grow a.c:5")
    for _ in range(steps):
        writer.allocate(site, 10)
        writer.snapshot()
    return writer


@pytest.fixture
def on(heapscope, tmp_path):
    def run_on(data, *arguments, **options):
        (tmp_path / "input").write_bytes(data)
        return heapscope(*arguments, "input", **options)

    return run_on


def process_of(result):
    return json.loads(result.stdout)["processes"][0]


def test_a_version_1_profile_keeps_its_values(heapscope):
    profile = FIXTURES / "version1.hsp"
    process = process_of(heapscope("report", "--json", profile))
    assert {"pid": 5349, "command": "./fixture", "complete": True, "peak_bytes": 8070,
            "final_bytes": 56, "allocated_blocks": 6}.items() <= process.items()
    assert [(each["name"], each["time"], each["bytes"], each["blocks"])
            for each in process["snapshots"]] == [
        ("step", 8008 + 24 * step, 8000 + 14 * step, 1 + step) for step in range(5)]
    rows = json.loads(heapscope("top", "--json", "--by", "stack", profile).stdout)["rows"]
    assert [(row["function"], row["file"], row["line"], row["flat_bytes"]) for row in rows] == [
        ("main", "/src/fixture.cpp", 20, 8000),
        ("(anonymous namespace)::advance(int)", "/src/fixture.cpp", 13, 70)]
    assert len(json.loads(heapscope("report", "--json", FIXTURES).stdout)["processes"]) == 1


def test_a_version_1_profile_with_mappings_keeps_its_values(ask):
    profile = FIXTURES / "version1-mappings.hsp"
    assert ask("report", profile)["processes"][0]["peak_bytes"] == 272
    assert [(cause["kind"], cause["line"], cause["bytes_per_step"])
            for cause in ask("growth", profile)["causes"]] == [("mapping", 13, 65536)]
    (process,) = ask("resident", profile)["processes"]
    assert sum(process["parts"].values()) == process["resident_bytes"]
    assert [(site["kind"], site["line"], site["bytes"], site["resident_bytes"])
            for site in process["sites"]] == [
        ("mapping", 13, 8 * 65536, 8 * 16384), ("stack", 21, 8 << 20, 8192),
        ("heap", 17, 5000, 5000), ("heap", 21, 272, 272)]


def test_a_version_1_profile_with_holders_keeps_its_values(ask):
    profile = FIXTURES / "version1-holders.hsp"
    (process,) = ask("holders", profile, "--at=8")["processes"]
    assert [(site["line"], holder["kind"], holder["variable"], holder["bytes"],
             holder["gained_bytes"], [step["line"] for step in holder["path"]])
            for site in process["sites"] for holder in site["holders"]] == [
        (15, "stack", "table", 5000, 0, []), (17, "global", "history", 9 * 32, 4 * 32, [13, 17]),
        (13, "global", "history", 8, 0, [])]
    assert ask("growth", profile)["causes"][0]["held_by"]["root"] == "history"


def test_a_version_1_profile_from_an_attach_keeps_its_values(ask):
    profile = FIXTURES / "version1-attached.hsp"
    (process,) = ask("report", profile)["processes"]
    assert (process["attached"], process["ending"]) == (True, "detached")
    assert (process["preexisting_freed_bytes"], process["final_bytes"]) == (3000 * 104, 305_880)
    assert ask("diff", profile)["mappings"]["unrecorded_bytes"] == -9 * 16384
    assert [(cause["line"], cause["bytes_per_step"])
            for cause in ask("growth", profile)["causes"]] == [(51, 588)]


def test_a_version_1_profile_with_ages_keeps_its_values(heapscope):
    profile = FIXTURES / "version1-ages.hsp"
    result = heapscope("report", "--json", profile)
    process = process_of(result)
    assert result.stderr == ""
    assert {"complete": True, "peak_bytes": 968, "final_bytes": 800,
            "allocated_blocks": 42}.items() <= process.items()
    assert [each["bytes"] for each in process["snapshots"]] == [
        8 * step + 100 * min(step, 8) for step in range(1, 21)]
    dump = heapscope("dump", profile).stdout
    assert "\n  0: tag=0x109376\n" in dump and " processor_us=+37152\n" in dump
    assert dump.count("\n  freed caller=0x109376 size=100 blocks=1\n") == 8
    assert re.findall(r"freed site=0 born=(\S+) blocks=1 bytes=100", dump) == [
        "0..0", *(f"{first}..{first + 1}" for first in range(1, 13, 2) for _ in range(2))]
    cohorts = [(0, 0), *((n, n) for n in range(19, 14, -1)), (13, 14), (11, 12), (9, 10), (5, 8),
               (1, 4)]
    assert re.findall("freed site=1 (.*)", dump) == [
        f"born={first}..{last} blocks={last - first + 1} bytes={8 * (last - first + 1)}"
        for first, last in cohorts]


def test_a_massif_file_gives_null_for_what_it_cannot_tell(on):
    process = process_of(on(MASSIF, "report", "--json"))
    assert (process["command"], process["complete"]) == ("./sim 3", True)
    assert (process["peak_bytes"], process["peak_is_exact"]) == (5 << 32, False)
    assert process["pid"] is process["rank"] is process["final_bytes"] is None
    wanted = {"index": 1, "time": 10, "name": None, "requested": None, "bytes": 1000,
              "blocks": None}
    assert wanted.items() <= process["snapshots"][1].items()
    assert "cannot tell" in on(MASSIF, "report").stdout


def test_a_massif_tree_is_charged_like_a_profile(on):
    rows = json.loads(on(MASSIF, "top", "--json", "--by", "line").stdout)["rows"]
    assert [(row["function"], row["file"], row["line"], row["flat_bytes"], row["flat_blocks"])
            for row in rows if row["flat_bytes"]] == [
        ("Grid::größe(int (*)(int))", "my grid (2).cpp", 12, 590, None),
        ("run()::{lambda()#1}::operator()() const", None, None, 395, None),
        ("allocate", "new_allocator.h", 137, 10, None),
        ("(below Massif's threshold)", None, None, 5, None)]


@pytest.mark.parametrize("arguments, cause", [
    (["--at", "2"], "no stacks for snapshot 2; it did for 1"),
    (["--metric", "blocks"], "only live bytes"),
    (["--thread", "1"], "does not tell threads apart")])
def test_what_a_massif_file_lacks_is_refused(on, arguments, cause):
    assert cause in on(MASSIF, "top", *arguments, status=2).stderr


@pytest.mark.parametrize("change", [
    lambda data: data.replace(b"\n", b"\r\n"),
    lambda data: b"\xef\xbb\xbf" + data,
    lambda data: b"\n" + data.replace(b"\n", b"\n \n"),
    lambda data: data.rstrip(),
    gzip.compress,
    bz2.compress,
    lzma.compress,
    zstd,
    lambda data: zstd(data, "pzstd"),
    lambda data: zstd(data, "zstd", "--long=31"),
    lambda data: zstd(data[:99]) + zstd(data[99:]),
    lambda data: lzma.compress(data[:99]) + bytes(8) + lzma.compress(data[99:]) + bytes(4),
    lambda data: gzip.compress(data[:99]) + gzip.compress(data[99:]),
    lambda data: bz2.compress(data[:99]) + bz2.compress(data[99:])])
def test_other_spellings_of_a_massif_file_give_the_same(on, change):
    for command in ("report", "top"):
        result = on(change(MASSIF), command, "--json")
        assert (result.stdout, result.stderr) == (on(MASSIF, command, "--json").stdout, "")


@pytest.mark.parametrize("data, peak", [
    (MASSIF, 5 << 32), (staircase().to_bytes(), 30), (gzip.compress(staircase().to_bytes()), 30),
    (lzma.compress(staircase().to_bytes()), 30)], ids=["massif", "profile", "gzip", "xz"])
@pytest.mark.parametrize("path", ["-", "/dev/stdin"])
def test_a_pipe_is_read(heapscope, data, peak, path):
    result = heapscope("report", "--json", path, input=data, text=False)
    assert process_of(result)["peak_bytes"] == peak


def test_a_folder_of_compressed_files_counts_each_process_once(heapscope, ask, run, program):
    heapscope("run", program("founding_case"))
    run(["sh", "-c", "xz *.hsp && zstd -q --rm heapscope.out.*"])
    [process] = ask("report", "--all-runs")["processes"]
    assert process["file"].endswith(".hsp.xz")


@pytest.mark.parametrize("tool", ["massif", "heapscope"])
def test_pages_in_a_massif_file_are_charged_to_the_program(valgrind, ask, program, tool):
    valgrind("--pages-as-heap=yes", "--massif-out-file=out", "--detailed-freq=1", "--threshold=0",
             program("mapped_pages", "-pthread"), tool=tool)
    rows = ask("top", "out", "--at=last")["rows"]
    assert {row["function"] for row in rows if row["flat_bytes"] > 9 << 20} == {
        "by_mmap", "by_mremap", "by_large_blocks", "by_small_blocks", "by_new_arena"}


def test_a_massif_file_of_stacks_alone_is_not_called_empty(on):
    data = (HEAD + snapshot(0, 0)).replace("mem_stacks_B=0", "mem_stacks_B=4096").encode()
    assert "threads' stacks only" in on(data, "growth").stdout
    assert "threads' stacks only" in on(data, "check", "--max-peak=1G", status=2).stderr


@pytest.mark.parametrize("pattern", ["*.hsp", "heapscope.out.*"])
def test_of_equal_peaks_the_one_with_a_pools_users_is_shown(valgrind, ask, program, tmp_path,
                                                            pattern):
    valgrind("--peak-inaccuracy=0", program("arena"))
    rows = ask("top", *tmp_path.glob(pattern))["rows"]
    assert [(row["function"], row["flat_bytes"]) for row in rows[:2]] == [
        ("take_piece", 900_000), ("make_arena", 100_000)]


def test_a_newline_in_massifs_command_is_part_of_it(on):
    data = MASSIF.replace(b"./sim 3", b"./sim a\nb")
    assert process_of(on(data, "report", "--json"))["command"] == "./sim a\nb"


@pytest.mark.parametrize("data, sizes", [
    (staircase().to_bytes(complete=False), [10, 20, 30]),
    (staircase().to_bytes(complete=False)[:-1], [10, 20]),
    (gzip.compress(staircase().to_bytes())[:-4], [10, 20, 30]),
    (lzma.compress(staircase().to_bytes())[:-4], [10, 20, 30]),
    (zstd(staircase().to_bytes())[:-2], [10, 20, 30]),
    (MASSIF[:MASSIF.index(b"395") + 2], [0]),
    (MASSIF[:MASSIF.index(b"snapshot=2")], [0, 1000]),
    (MASSIF[:MASSIF.rindex(b"mem_heap_B=") + 14], [0, 1000])], ids=range(8))
def test_a_cut_off_file_is_read_with_a_warning(on, data, sizes):
    result = on(data, "report", "--json")
    process = process_of(result)
    assert [snapshot["bytes"] for snapshot in process["snapshots"]] == sizes
    assert process["complete"] is False
    assert "warning: input: " in result.stderr and "cut off" in result.stderr
    assert "INCOMPLETE" in on(data, "report").stdout


def with_record(record):
    return staircase().to_bytes(complete=False) + record


def flipped(data, position):
    return data[:position] + bytes([data[position] ^ 1]) + data[position + 1:]


def with_deaths(epoch, site, code, size=10):
    """Adds a state in which one block of this site and cohort was freed."""
    head = bytes([2, 0, 0]) + pw.fields([0] * 10 + [epoch]) + b"\0\0"
    deaths = pw.counted([pw.sint(site) + pw.counted([pw.uint(code) + b"\1" + pw.uint(size)])])
    return with_record(pw.record(pw.STATE, head + deaths + b"\0"))


END = len(with_record(b""))
DEEP_TREE = "n1: 1 (heap)\n" + "n1: 1 0x1: f (a.c:1)\n" * 10_001
BAD_FILES = {
    "the file is empty": b"",
    "not a heapscope profile or a Massif file": b"\x7fELF" + bytes(99),
    "format version 2": pw.header(version=2),
    "cut off at byte 0": pw.header()[:20],
    "byte 0: the header": flipped(staircase().to_bytes(), 17),
    f"byte {END}: a record does not match": flipped(staircase().to_bytes(), END + 3),
    f"byte {END}: a record's type and length": flipped(staircase().to_bytes(), END + 1),
    "limit of 256 MiB": with_record(pw.record_prefix(pw.STRINGS, 1 << 40)),
    "shorter than what it says": with_record(pw.record(pw.STRINGS, pw.uint(1 << 60))),
    "frame 7 is used before": with_record(pw.record(pw.STACKS, bytes([1, 1, 7]))),
    "limit of 10000": with_record(pw.record(pw.STACKS, b"\1" + pw.counted([b"\0"] * 10_001))),
    "impossible value -1": with_record(
        pw.record(pw.STATE, bytes([2, 0, 0, 0, 1, 0]) + pw.fields([-31]) + b"\0")),
    "site 1 is used before": with_deaths(3, 1, 1),
    f"site {2**64 - 1} is used before": with_deaths(3, -1, 1),
    "no birth before epoch 0": with_deaths(0, 0, 0),
    "no birth before epoch 3": with_deaths(3, 0, 3),
    "no birth before epoch 900": with_deaths(900, 0, 2**64 - 1),
    f"impossible value {2**63}": with_deaths(3, 0, 1, 2**63),
    f"impossible value {2**64 - 1}": with_record(
        pw.record(pw.STATE, bytes([2, 0, 0, 0, 0, 1]) + pw.uint(2**64 - 1) + b"\1\0")),
    "process record must come first": pw.header() + pw.record(pw.END, b"\1"),
    "line 16: expected a whole number": MASSIF.replace(b"_B=1000", b"_B=1e3"),
    "line 24: a node's children hold more": MASSIF.replace(b"n0: 10 ", b"n0: 11 "),
    "line 28: expected a tree node": MASSIF.replace(b"n3:", b"n4:"),
    "limit of 10000 levels": (HEAD + snapshot(0, 1, DEEP_TREE)).encode(),
    "limit of 16 MiB": gzip.compress(HEAD.encode() + bytes(17 << 20), 1),
    "or 500 times its size": gzip.compress(HEAD.encode())
    + gzip.compress(b"#" * (1 << 20) + b"\n") * 200,
    "not valid gzip": flipped(gzip.compress(MASSIF), -6),
    "not valid bzip2": flipped(bz2.compress(MASSIF), 12),
    "not valid xz": flipped(lzma.compress(MASSIF), 40),
    "not valid zstd": flipped(zstd(MASSIF), -2),
    "end in CR alone": MASSIF.replace(b"\n", b"\r"),
    "UTF-16": MASSIF.decode().encode("utf-16"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_refused_with_its_cause(on, cause):
    result = on(BAD_FILES[cause], "report", "--json", status=2)
    assert result.stdout == ""
    assert result.stderr.startswith("heapscope: input: ") and cause in result.stderr


def test_additions_to_the_format_are_skipped(on):
    writer = staircase()
    writer.add(200, b"from the future")
    more_fields = pw.fields([5, 1, 0, 0, 0, 0, 0, 77])
    writer.add(pw.STATE, bytes([9, 0x43, 0, 0, 1, 0]) + more_fields + b"\0\0\0\0tail")
    process = process_of(on(writer.to_bytes() + pw.record(201, b""), "report", "--json"))
    assert (process["complete"], len(process["snapshots"])) == (True, 3)
    assert process["peak_bytes"] == process["final_bytes"] == 35


def test_only_the_records_between_the_headers_offsets_count(on):
    records = staircase().to_bytes()[pw.HEADER_BYTES:]
    begin = pw.HEADER_BYTES + 100_000
    data = pw.header(1, 3, begin, begin + len(records)) + b"x" * 100_000 + records + b"junk"
    process = process_of(on(data, "report", "--json"))
    assert (process["complete"], process["final_bytes"]) == (True, 30)


@pytest.mark.parametrize("seed", range(5))
def test_random_histories_come_back_from_both_formats(on, seed):
    rng = random.Random(seed)
    writer, massif, history = pw.ProfileWriter(), HEAD, []
    live = {writer.site(f"f{n} a.c:{n + 1}"): 0 for n in range(rng.randint(1, 40))}
    for number in range(rng.randint(1, 300)):
        for site in rng.sample(list(live), min(len(live), 5)):
            size = rng.choice([0, rng.getrandbits(rng.randint(1, 45))])
            writer.change(site, size - live[site])
            live[site] = size
        writer.snapshot()
        history.append({f"f{site}": size for site, size in live.items() if size})
        total = sum(live.values())
        massif += snapshot(number, total, f"n{len(live)}: {total} (heap)\n" + "".join(
            f" n0: {size} 0x{site}: f{site} (a.c:1)\n" for site, size in live.items()))
    chosen = rng.randrange(len(history))
    for data in (writer.to_bytes(), massif.encode()):
        snapshots = process_of(on(data, "report", "--json"))["snapshots"]
        assert [each["bytes"] for each in snapshots] == [sum(each.values()) for each in history]
        rows = json.loads(on(data, "top", "--json", "--at", chosen).stdout)["rows"]
        assert {row["function"]: row["flat_bytes"] for row in rows} == history[chosen]


def test_dump_prints_the_records_before_the_damage(on):
    result = on(flipped(staircase().to_bytes(), END + 3), "dump", status=2)
    assert result.stdout.count("site 0 live_bytes=+10 live_blocks=+1 allocated_bytes=+10") == 3
    assert '\n  1: "grow"\n' in result.stdout and '\n  pid "100"\n' in result.stdout
    assert f"byte {END}" in result.stderr
    assert "snapshot 1 time=10 bytes=1000" in on(MASSIF, "dump").stdout
