"""`report`, on one process and on folders of them."""

import json
import os
import pty
import shutil

import pytest

from profile_writer import AUTOMATIC, CHECKPOINT, Frame, Location, ProfileWriter

MASSIF = "desc: (none)\ncmd: ./old\ntime_unit: i\n"


def creeping(steps=10, base=0, step_bytes=4, **keys):
    writer = ProfileWriter(**keys)
    mesh, creep = writer.site("set_up a.c:3"), writer.site("advance a.c:9", "main a.c:20")
    if base:
        writer.allocate(mesh, base)
    for _ in range(steps):
        writer.snapshot("step")
        if step_bytes:
            writer.allocate(creep, step_bytes)
    writer.snapshot(kind=CHECKPOINT)
    return writer


@pytest.fixture
def report(heapscope):
    return lambda *arguments: json.loads(heapscope("report", "--json", *arguments).stdout)


def pids(answer):
    return [process["pid"] for process in answer["processes"]]


def test_the_graph_is_a_staircase_by_step(heapscope, tmp_path):
    creeping(steps=5).save(tmp_path / "a.hsp")
    assert """
Live heap, in requested bytes
     16 B |                            #######
          |                     ##############
      8 B |              #####################
          |       ############################
        0 ++------+------+------+------+------
           0      1      2      3      4
           step of 'step', 0 to 4
""" in heapscope("report", "--width", "50", "--height", "4").stdout


def test_the_growing_process_and_its_line_are_named(heapscope, report, tmp_path):
    creeping(base=1 << 30, step_bytes=0, pid=1).save(tmp_path / "1.hsp")
    creeping(base=1 << 20, pid=2).save(tmp_path / "2.hsp")
    text = heapscope("report").stdout
    assert "Growth:    sim (pid 2) is growing by 4 B a step" in text
    assert " 1. advance (a.c:9): +" in text
    assert "1.00 MiB  [growing] sim (pid 2)\n1.00 GiB  sim (pid 1)\n" in heapscope("top").stdout
    assert " +36 B  [growing] sim (pid 2)\n   0 B  sim (pid 1)\n" in heapscope("diff").stdout
    growth = report()["growth"]
    assert (growth["verdict"], growth["sites"][0]["pid"]) == ("growing", 2)


def test_a_short_spike_is_not_lost_between_columns(heapscope, tmp_path):
    writer = ProfileWriter()
    site = writer.site("f")
    for time in range(1000):
        writer.change(site, {500: 4096, 501: -4096}.get(time, 0))
        writer.snapshot(kind=AUTOMATIC)
    writer.save(tmp_path / "a.hsp")
    text = heapscope("report").stdout
    assert " 4.00 KiB |" + " " * 34 + "#\n" in text and "instructions, 0 to 1.00 M" in text


def test_peak_and_final_need_not_be_snapshots(report, tmp_path):
    creeping(steps=2, args=["./sim", "-n", "2"]).save(tmp_path / "a.hsp")
    [process] = report()["processes"]
    assert {"pid": 100, "command": "./sim -n 2", "rank": None, "complete": True, "peak_bytes": 8,
            "final_bytes": 8}.items() <= process.items()
    assert len(process["snapshots"]) == 2
    assert {"index": 1, "time": 2000, "name": "step", "requested": True, "bytes": 4, "blocks": 1,
            "resident_bytes": None}.items() <= process["snapshots"][1].items()


def test_resident_size_is_said_to_include_valgrind(heapscope, report, tmp_path):
    writer = ProfileWriter()
    writer.snapshot(kind=AUTOMATIC, resident_bytes=40 << 20, mapped_bytes=90 << 20,
                    profiler_mapped_bytes=70 << 20)
    writer.save(tmp_path / "a.hsp")
    assert ("40.0 MiB resident at most, with 90.0 MiB mapped. Both include Valgrind, which "
            "accounts for 70.0 MiB") in " ".join(heapscope("report").stdout.split())
    assert report()["processes"][0]["snapshots"][0]["profiler_mapped_bytes"] == 70 << 20


@pytest.mark.parametrize("width", [40, 80, 133])
@pytest.mark.parametrize("processes", [1, 3])
def test_any_text_stays_ascii_and_within_the_width(heapscope, tmp_path, width, processes):
    nasty = b"</script>\"\n\x1b[2J\xff\xc2\x9b caf\xc3\xa9" + b"x" * 10_000
    for pid in range(processes):
        writer = ProfileWriter(pid, args=[nasty, nasty], host=nasty[:30], rank=pid)
        site = writer.site(*[Frame((Location(nasty, nasty, 7),), nasty)] * 9)
        writer.note("code", nasty[:200])
        caches = [writer.site(f"fill_the_cache cache.c:{line}") for line in range(1, 12)]
        for step in range(30):
            for cache in caches * (step == 1):
                writer.allocate(cache, 100)
            writer.allocate(site, 123456789 + pid, 1234567)
            writer.snapshot(nasty)
        writer.save(tmp_path / f"{pid}.hsp")
    for command in (["report"], ["top"], ["top", "--by", "stack"], ["diff", "--by", "line"],
                    ["growth"], ["check", "--max-growth", "0", "--max-peak", "0"]):
        lines = heapscope(*command, "--width", width, status=None).stdout.split("\n")
        assert len(lines) > 3
        assert [line for line in lines
                if len(line) > width or not (line.isascii() and line.isprintable())] == []
    assert "\x1b" not in heapscope("dump").stdout
    answer = heapscope("top", "--json").stdout
    assert answer.isascii()
    assert json.loads(answer)["rows"][0]["function"] == nasty.decode(errors="replace")


@pytest.mark.parametrize("no_color, coloured", [("", True), ("1", False)])
def test_colour_is_for_terminals_that_want_it(heapscope, tmp_path, no_color, coloured):
    creeping().save(tmp_path / "a.hsp")
    reader, terminal = pty.openpty()
    heapscope("top", stdout=terminal, env={"NO_COLOR": no_color, "TERM": "xterm"})
    assert (b"\x1b[" in os.read(reader, 4096)) == coloured
    os.close(reader)
    os.close(terminal)


def test_a_full_disk_is_an_error(heapscope, tmp_path):
    creeping().save(tmp_path / "a.hsp")
    with open("/dev/full", "w") as full:
        assert "No space left" in heapscope("report", stdout=full, status=2).stderr


@pytest.mark.parametrize("command", ["report", "top", "diff", "dump"])
def test_help_has_an_example(heapscope, command):
    assert f"Examples:\n  heapscope {command}" in heapscope(command, "--help").stdout
    assert f"\n  {command} " in heapscope("--help").stdout


def test_a_folder_means_its_newest_run(heapscope, report, tmp_path):
    assert "no profile or Massif file in the current folder" in heapscope("top", status=2).stderr
    for pid, run in [(1, "old"), (2, "new"), (3, "new")]:
        creeping(pid=pid, run=run).save(tmp_path / f"any name {9 - pid}")
    (tmp_path / "notes.txt").write_text("not a profile")
    (tmp_path / "exported.txt").write_text(MASSIF)
    assert pids(report()) == [2, 3]
    assert pids(report("--all-runs", tmp_path)) == [None, 1, 2, 3]
    assert pids(report("--pid", "3")) == [3]
    assert "--all-runs" in heapscope("report").stdout
    (tmp_path / "massif.out.7").write_text(MASSIF)
    assert pids(report()) == [None]


def test_a_process_counts_once(report, tmp_path):
    profile = creeping(massif_file="/moved/away/heapscope.out.100").save(tmp_path / "a.hsp")
    shutil.copy(profile, tmp_path / "copy.hsp")
    (tmp_path / "heapscope.out.100").write_text(MASSIF)
    assert pids(report()) == pids(report("heapscope.out.100", "a.hsp", ".")) == [100]
    creeping(origin="exec", start_unix_us=1_800_000_000_000_000).save(tmp_path / "exec.hsp")
    assert pids(report()) == [100, 100]


def test_a_damaged_profile_in_a_folder_is_skipped_only_if_it_is_older(heapscope, tmp_path):
    creeping().save(tmp_path / "a.hsp")
    (tmp_path / "b.hsp").write_text("junk")
    assert "b.hsp: not a heapscope profile" in heapscope("report", status=2).stderr
    os.utime(tmp_path / "b.hsp", (1, 1))
    assert "skipped b.hsp" in heapscope("report").stderr


@pytest.mark.parametrize("size", [0, 20, 50])
def test_a_process_that_wrote_nothing_does_not_hide_the_others(heapscope, report, tmp_path, size):
    (tmp_path / "b.hsp").write_bytes(creeping(pid=2).to_bytes()[:size])
    assert "b.hsp" in heapscope("report", status=2).stderr
    creeping(pid=1).save(tmp_path / "a.hsp")
    assert pids(report()) == [1]
    assert "warning: skipped b.hsp" in heapscope("top").stderr
    heapscope("top", "a.hsp", "b.hsp", status=2)


def test_inherited_blocks_are_shown_apart(heapscope, report, tmp_path):
    creeping(steps=0, base=5000, pid=1).save(tmp_path / "1.hsp")
    for pid in (2, 3):
        child = ProfileWriter(pid, origin="fork", parent_pid=1)
        child.allocate(child.site("set_up a.c:3", inherited=True), 5000)
        child.allocate(child.site("serve a.c:30"), 10 * pid)
        child.snapshot("loaded")
        child.save(tmp_path / f"{pid}.hsp", complete=pid == 2)
    assert [(each["peak_bytes"], each["inherited_bytes"]) for each in report()["processes"]] == [
        (5000, 0), (20, 5000), (30, 5000)]
    assert "  3      30 B      30 B   4.88 KiB  [incomplete] sim\n" in heapscope("report").stdout

    def total(*arguments):
        return json.loads(heapscope("top", "--json", *arguments).stdout)["total_bytes"]

    assert (total(), total("--inherited", "--pid", "2"), total("--at", "loaded")) == (
        5050, 5000, 50)
    assert "left out 1 of 3 processes" in heapscope("top", "--at", "loaded").stderr


@pytest.mark.parametrize("base, step_bytes, side", [(1000, 100, "above"), (200, 0, "below")])
def test_ranks_are_lined_up_by_step(heapscope, report, tmp_path, base, step_bytes, side):
    for rank in range(4):
        shape = (base, step_bytes) if rank == 2 else (1000, 0)
        creeping(9 + (rank == 0), *shape, pid=50 - rank, rank=rank).save(tmp_path / f"{rank}.hsp")
    answer = report()
    assert [process["rank"] for process in answer["processes"]] == [0, 1, 2, 3]
    odd = base + 8 * step_bytes
    assert answer["steps"][8] == {"step": 8, "processes": 4, "min_bytes": min(odd, 1000),
                                  "mean_bytes": (3000 + odd) / 4, "max_bytes": max(odd, 1000)}
    assert answer["steps"][9]["processes"] == 1
    assert (answer["outlier"]["rank"], answer["outlier"]["step"]) == (2, 8)
    text = heapscope("report").stdout
    assert f"Outlier:   rank 2 (sim, pid 48), 800 B {side} the mean" in text
    assert "# minimum   : mean   . maximum" in text
    assert pids(report("--rank", "1,3")) == [49, 47]
