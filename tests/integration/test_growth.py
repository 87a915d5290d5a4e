"""`heapscope growth` on written profiles: series, time, limits, threads and merged views."""

import json
import random

import pytest

from profile_writer import AUTOMATIC, TIMED, ProfileWriter


def creeping(steps=20, size=4, name="step", **keys):
    writer = ProfileWriter(**keys)
    writer.allocate(writer.site("make_mesh mesh.c:3", "main main.c:5"), 1000)
    leak = writer.site("advance sim.c:12", "main main.c:9")
    for _ in range(steps):
        if size:
            writer.allocate(leak, size)
        writer.snapshot(name)
    return writer


@pytest.fixture
def growth(heapscope, tmp_path):
    def analyse(*writers_then_arguments):
        writers = [item for item in writers_then_arguments if isinstance(item, ProfileWriter)]
        for number, writer in enumerate(writers):
            writer.save(tmp_path / f"heapscope.{number}.hsp")
        arguments = writers_then_arguments[len(writers):]
        return json.loads(heapscope("growth", "--json", *arguments).stdout)

    return analyse


def test_names_the_line_and_its_rate(growth, heapscope):
    result = growth(creeping(pid=7))
    assert (result["verdict"], result["steps"], result["bytes_per_step"]) == ("growing", 20, 4)
    [site] = result["sites"]
    expected = {"function": "advance", "file": "sim.c", "line": 12, "pattern": "linear",
                "bytes_per_step": 4, "blocks_per_step": 1, "pid": 7, "rank": None, "bytes": 80}
    assert expected.items() <= site.items()
    assert [frame["function"] for frame in site["stack"]] == ["advance", "main"]
    text = heapscope("growth").stdout
    for part in ('growing by 4 B a step, over 20 steps of the series "step"', "sim.c:12",
                 "+4 B a step", "+1 block a step", "[__..", "describes the steps seen"):
        assert part in text


@pytest.mark.parametrize("later_steps", [1, 3])
def test_snapshots_after_the_clean_up_do_not_hide_a_creep(growth, heapscope, later_steps):
    writer = creeping()
    mesh, leak = 0, 1
    writer.change(mesh, -1000, -1)
    writer.change(leak, -80, -20)
    for _ in range(later_steps):
        writer.snapshot("step")
    result = growth(writer, "--limit", "2000")
    assert (result["verdict"], result["bytes_per_step"]) == ("growing", 4)
    assert (result["sites"][0]["bytes"], result["limit_step"]) == (80, 249)
    assert f"teardown: {later_steps} snapshot" in heapscope("growth").stdout
    heapscope("check", "--max-growth", "0", status=1)


def test_too_few_steps(growth, heapscope):
    result = growth(creeping(steps=4))
    assert (result["verdict"], result["steps"], result["steps_needed"]) == ("undecided", 4, 5)
    assert result["bytes_per_step"] is None
    assert "at least 5 are needed" in heapscope("growth").stdout


@pytest.mark.parametrize("recorded, freed, verdict", [
    (10, None, "growing"), (10, 90, "steady"), (10, 99, "growing"), (2, None, "undecided")])
def test_steps_without_recording_are_no_level_tail(growth, recorded, freed, verdict):
    writer = ProfileWriter()
    leak = writer.site("advance sim.c:12")
    for step in range(100):
        on = 20 <= step < 20 + recorded
        if on:
            writer.allocate(leak, 4)
        if step == freed:
            writer.free(leak, 4 * recorded, recorded)
        writer.snapshot(recording=on)
    result = growth(writer)
    assert (result["verdict"], result["steps"]) == (verdict, 100)
    if verdict == "growing":
        assert (result["bytes_per_step"], result["sites"][0]["since_step"]) == (4, 20)


def test_series_are_chosen_by_length_or_name(growth, heapscope):
    writer = ProfileWriter()
    leak = writer.site("advance sim.c:12")
    for step in range(30):
        writer.allocate(leak, 4)
        writer.snapshot("inner")
        if step % 3 == 0:
            writer.snapshot("outer")
        if step % 5 == 0:
            writer.snapshot()
    assert growth(writer)["series"] == "inner"
    assert growth("--name", "outer")["bytes_per_step"] == 12
    assert growth("--name", "")["bytes_per_step"] == 20
    assert growth("--over-time")["bytes_per_step"] is None
    assert '"inner", "outer"' in heapscope("growth", "--name", "other", status=2).stderr


@pytest.mark.parametrize("limit, step", [("2K", 136), ("1581", 20), ("1580", 19), ("1K", 0)])
def test_limit_counts_the_whole_heap(growth, limit, step):
    writer = ProfileWriter()
    leak = writer.site("advance sim.c:12")
    for _ in range(20):
        writer.allocate(leak, 4)
        writer.snapshot(unrecorded_bytes=1500)
    assert growth(writer, "--limit", limit)["limit_step"] == step


@pytest.mark.parametrize("freed, step", [(1, 698), (8, 1023)])
def test_limit_allows_for_older_blocks_that_go(growth, freed, step):
    writer = ProfileWriter()
    leak = writer.site("advance sim.c:12")
    for number in range(20):
        writer.allocate(leak, 4)
        writer.snapshot(unrecorded_bytes=2000 - freed * number)
    assert growth(writer, "--limit", "4K")["limit_step"] == step


def test_no_verdict_if_no_allocation_was_seen(growth, heapscope):
    writer = ProfileWriter()
    for _ in range(20):
        writer.snapshot()
    writer.note("no-allocations", "no allocation was intercepted")
    assert growth(writer)["verdict"] == "undecided"
    assert "no allocation was intercepted" in heapscope("growth").stderr


def test_a_steady_heap_reaches_no_limit(growth):
    assert growth(creeping(size=0), "--limit", "1G")["limit_step"] is None


def test_over_uneven_time_and_despite_the_teardown(growth):
    writer = ProfileWriter()
    leak, cache = writer.site("advance sim.c:12"), writer.site("fill cache.c:4")
    times = [*range(0, 1000, 50), *range(1000, 20001, 1000)]
    for before, time in zip(times, times[1:]):
        writer.allocate(leak, time - before)
        if time <= 1000:
            writer.allocate(cache, 100000)
        writer.snapshot(kind=AUTOMATIC, time=time * 1000)
    writer.free(leak, 20000, len(times) - 1)
    writer.snapshot(kind=AUTOMATIC, time=20_100_000)
    result = growth(writer)
    assert (result["verdict"], result["bytes_per_step"]) == ("growing", None)
    assert [(site["function"], site["growing"]) for site in result["sites"]] == [
        ("advance", True), ("fill", False)]
    assert result["sites"][0]["bytes_per_step"] is None
    assert (result["bytes_per_time"], result["time_unit"]) == (pytest.approx(0.001), "i")


@pytest.mark.parametrize("new_size, verdict", [(64, "steady"), (48, "growing")])
def test_a_snapshot_over_time_may_split_a_free_from_its_allocation(growth, new_size, verdict):
    writer = ProfileWriter()
    old, new = writer.site("load cache.c:4"), writer.site("evict cache.c:9")
    writer.allocate(old, 64 * 1000, 1000)
    for number in range(1, 60):
        writer.snapshot(kind=AUTOMATIC, time=number * 10**6)
        writer.free(old, 64 * (10 + number % 2), 10 + number % 2)
        writer.allocate(new, new_size * (11 - number % 2), 11 - number % 2)
    assert growth(writer)["verdict"] == verdict


def test_timed_snapshots_go_by_the_clock(growth, heapscope):
    writer = ProfileWriter()
    leak = writer.site("serve server.c:8")
    for second in range(10):
        writer.allocate(leak, 500)
        writer.snapshot(kind=TIMED, wall_us=second * 10**6)
    assert growth(writer)["bytes_per_time"] == 0.5
    assert "500 B a second" in heapscope("growth").stdout


def loaded_server(idle_before, idle_after, computes=False):
    """Gains 100,000 B in each of 50 ticks of 100 ms. When idle, a timer allocates and frees."""
    writer = ProfileWriter()
    keys, timer = writer.site("store db.c:8"), writer.site("tick cron.c:3")
    writer.allocate(writer.site("start main.c:2"), 1000)
    processor_us = 0
    for tick in range(idle_before + 50 + idle_after):
        is_loaded = idle_before <= tick < idle_before + 50
        if is_loaded:
            writer.allocate(keys, 100_000, 1000)
        writer.allocate(timer, 16)
        writer.free(timer, 16)
        processor_us += 90_000 if is_loaded or computes else 100
        writer.snapshot(kind=TIMED, wall_us=tick * 100_000, processor_us=processor_us)
    return writer


@pytest.mark.parametrize("before, after", [(0, 30), (20, 100), (100, 0), (600, 600)])
def test_idling_is_no_evidence(growth, heapscope, before, after):
    result = growth(loaded_server(before, after))
    assert (result["verdict"], result["bytes_per_time"]) == ("growing", 1000)
    assert result["idle_ms"] == pytest.approx(100 * (before + after), abs=100)
    text = " ".join(heapscope("growth").stdout.split())
    assert "a second of activity" in text and "the process was idle" in text


def test_computing_without_allocating_is_no_idling(growth):
    result = growth(loaded_server(0, 200, computes=True))
    assert (result["verdict"], result["idle_ms"]) == ("steady", 0)


def test_from_and_to_choose_a_time(growth):
    result = growth(loaded_server(100, 200, computes=True), "--from", "10s", "--to", "14500ms")
    assert (result["verdict"], result["bytes_per_time"], result["snapshots"]) == (
        "growing", 1000, 46)


def test_from_and_to_choose_steps(growth, heapscope):
    writer = ProfileWriter()
    cache = writer.site("fill cache.c:4")
    for step in range(60):
        if step < 25:
            writer.allocate(cache, 8)
        writer.snapshot("step")
    assert growth(writer)["verdict"] == "steady"
    early = growth("--from", "step:10", "--to", "step:19")
    assert (early["verdict"], early["steps"], early["bytes_per_step"]) == ("growing", 10, 8)
    assert early["sites"][0]["since_step"] == 11
    heapscope("check", "--max-growth", "0", "--to", "step:19", status=1)
    heapscope("check", "--max-growth", "0", "--from", "step:25")
    for options, message in [(("--to", "step:60"), "they run from 0 to 59"),
                             (("--from", "step:9", "--to", "step:3"), "comes after")]:
        assert message in heapscope("growth", *options, status=2).stderr
        heapscope("check", "--max-growth", "0", *options, status=2)


@pytest.mark.parametrize("change_at", [20, 37])
def test_callers_that_take_turns_share_one_rate(growth, change_at):
    writer = ProfileWriter()
    slow, fast = (writer.site("keep db.c:6", f"{name} db.c:{line}")
                  for name, line in [("slow", 7), ("fast", 8)])
    for tick in range(400):
        writer.allocate(slow if tick < 10 * change_at else fast, 1000)
        writer.snapshot(kind=TIMED, wall_us=tick * 10_000)
    [cause] = growth(writer)["causes"]
    assert cause["bytes_per_time"] == pytest.approx(100, rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_a_creep_as_large_as_steady_promises_does_show(growth, seed):
    def noisy(creep):
        chance = random.Random(seed)
        writer = ProfileWriter()
        buffer, size = writer.site("resize grid.c:7"), 0
        for step in range(60):
            before, size = size, 1000 + chance.randrange(1000) + round(creep * step)
            writer.change(buffer, size - before, step == 0, size, 1)
            writer.snapshot()
        return writer

    steady = growth(noisy(0))
    assert steady["verdict"] == "steady" and 0 < steady["detectable_bytes_per_step"] < 1000
    assert growth(noisy(steady["detectable_bytes_per_step"]))["verdict"] == "growing"


def test_steady_sites_are_listed_by_net_gain(growth):
    writer = ProfileWriter()
    swing, fill, drop = (writer.site(f"{name} sim.c:{line}")
                         for line, name in enumerate(["swing", "fill", "drop"], 1))
    writer.allocate(drop, 5000)
    for step in range(21):
        if step > 0:
            writer.change(swing, *((10**6, 1) if step % 2 else (-10**6, -1)))
        if step == 3:
            writer.allocate(fill, 10)
            writer.free(drop, 5000)
        writer.snapshot()
    assert [(site["function"], site["gained_bytes"]) for site in growth(writer)["sites"]] == [
        ("fill", 10), ("swing", 0), ("drop", -5000)]


@pytest.mark.parametrize("engine", ["valgrind", "native"])
def test_advice_names_the_ways_to_take_steps(growth, heapscope, engine):
    writer = ProfileWriter(engine=engine)
    writer.allocate(writer.site("make_mesh mesh.c:3"), 1000)
    for second in range(10):
        writer.snapshot(kind=TIMED, wall_us=second * 10**6)
    growth(writer)
    text = " ".join(heapscope("growth").stdout.split())
    assert "heapscope ctl PID snapshot" in text
    assert "--snapshot-at=FUNCTION" in text


@pytest.mark.parametrize("size, each_step, verdict", [
    (64, 2, "undecided"), (64, 200, "growing"), (4000, 2, "growing")])
def test_a_few_small_python_objects_may_be_a_free_list(growth, size, each_step, verdict):
    writer = ProfileWriter()
    site = writer.site("PyTuple_New", "_PyEval_EvalFrameDefault", "Py_RunMain")
    for _ in range(30):
        writer.allocate(site, size * each_step, each_step)
        writer.snapshot()
    assert growth(writer)["verdict"] == verdict


@pytest.mark.parametrize("gap, verdict, needed", [(1, "undecided", 101), (20, "steady", None)])
def test_a_few_milliseconds_tell_nothing(growth, gap, verdict, needed):
    writer = ProfileWriter(time_unit="ms")
    writer.allocate(writer.site("make_mesh mesh.c:3"), 1000)
    for number in range(8):
        writer.snapshot(kind=AUTOMATIC, time=number * gap)
    result = growth(writer)
    assert (result["verdict"], result["steps_needed"]) == (verdict, needed)


@pytest.mark.parametrize("detailed_every, functions", [(1, ["advance"]), (10, [])])
def test_massif_files(growth, tmp_path, detailed_every, functions):
    lines = ["desc: (none)", "cmd: ./sim", "time_unit: ms"]
    for index in range(20):
        size = 100 * (index + 1)
        lines += ["#-----------", f"snapshot={index}", "#-----------", f"time={10 * index}",
                  f"mem_heap_B={size}", "mem_heap_extra_B=0", "mem_stacks_B=0"]
        lines += ["heap_tree=empty"] if index % detailed_every else [
            "heap_tree=detailed", f"n1: {size} (heap allocation functions) malloc/new/new[]",
            f" n0: {size} 0x1234: advance (sim.c:12)"]
    (tmp_path / "massif.out.1").write_text("\n".join(lines) + "\n")
    result = growth("massif.out.1")
    assert (result["verdict"], result["bytes_per_time"]) == ("growing", 10)
    assert [site["function"] for site in result["sites"]] == functions
    assert all(site["blocks_per_time"] is None for site in result["sites"])


def test_threads_share_a_site(growth):
    writer = ProfileWriter()
    sites = [writer.site("work pool.c:7", thread=thread) for thread in (1, 2, 3, 4)]
    for step in range(40):
        writer.allocate(sites[step % 4], 8)
        writer.snapshot()
    assert [site["bytes_per_step"] for site in growth(writer)["sites"]] == [8]
    assert growth("--thread", "2")["bytes_per_step"] == 2


def test_a_wrapper_does_not_turn_one_offs_into_growth(growth):
    chance = random.Random(1)
    writer = ProfileWriter()
    for step in range(100):
        if chance.random() < 0.3:
            site = writer.site("xmalloc util.c:3", f"set_up_{step} sim.c:{step + 1}")
            writer.allocate(site, chance.randrange(1, 10000))
        writer.snapshot()
    assert growth(writer)["verdict"] == "steady"


def test_the_growing_rank_is_named(growth, heapscope):
    ranks = [creeping(size=4 if rank == 2 else 0, pid=10 + rank, rank=rank) for rank in range(4)]
    result = growth(*ranks)
    assert [(site["rank"], site["pid"]) for site in result["sites"]] == [(2, 12)]
    assert [row["verdict"] for row in result["processes"]] == [
        "steady", "steady", "growing", "steady"]
    assert "rank 2" in " ".join(heapscope("growth").stdout.split("\n\n")[0].split())
    assert growth("--rank", "1")["verdict"] == "steady"


def test_a_shell_without_steps_does_not_decide(growth):
    shell = ProfileWriter(pid=1, args=["sh"])
    words = shell.site("parse sh.c:1")
    for _ in range(20):
        shell.allocate(words, 10)
        shell.snapshot(kind=AUTOMATIC, time=10**6 * len(shell.records))
    result = growth(shell, creeping(size=0, pid=2))
    assert (result["verdict"], result["sites"]) == ("steady", [])
    assert [row["counted"] for row in result["processes"]] == [False, True]


def test_inherited_blocks_explain_a_transfer(growth):
    child = ProfileWriter(origin="fork")
    old, new = child.site("load db.c:4", inherited=True), child.site("load db.c:4")
    child.allocate(old, 6400, 100)
    for _ in range(20):
        child.free(old, 64)
        child.allocate(new, 64)
        child.snapshot()
    result = growth(child)
    assert (result["verdict"], result["sites"][0]["pattern"]) == ("steady", "transfer")


def test_hostile_names_stay_text(growth, heapscope):
    name = b"\x1b[2J\xff\n" + b"x" * 10000
    writer = creeping(name=name, args=[name])
    assert growth(writer)["series"].startswith("\x1b[2J\ufffd\n")
    text = heapscope("growth").stdout
    assert text.isascii() and "\x1b" not in text
