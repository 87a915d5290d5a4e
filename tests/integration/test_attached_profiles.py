"""What the readers make of a process that was attached to, on written profiles."""

import csv
import io
import json
import random
import sqlite3

import pytest
from harness import words
from profile_writer import AUTOMATIC, DETACH, EXIT, ProfileWriter

STEPS = 40


def attached(pid=100, **keys):
    writer = ProfileWriter(pid=pid, engine="native", attached="yes", mappings="yes", **keys)
    writer.end_reason = DETACH
    return writer


def glibc(size):
    return max(24, (size + 23) // 16 * 16 - 8)


def jemalloc(size):
    width = max(16, 1 << max(0, (size - 1).bit_length() - 3))
    return -(-size // width) * width


def turning_cache(draw_size, usable=glibc, leak_size=0, freed_share=1.0, **snapshot):
    """Each step replaces about 100 entries from before the attach, and may leak two blocks."""
    writer, chance = attached(), random.Random(1)
    cache = writer.site("insert cache.c:5", "main cache.c:20")
    leak = writer.site("remember cache.c:9", "main cache.c:21")
    for _ in range(STEPS):
        writer.snapshot(**snapshot)
        count = chance.randrange(80, 120, 10)
        for _ in range(count):
            writer.allocate(cache, draw_size(chance))
        for _ in range(round(freed_share * count)):
            writer.free_preexisting(usable(draw_size(chance)))
        if leak_size:
            writer.allocate(leak, 2 * leak_size, 2)
    return writer


SIZES = {
    "fixed": lambda chance: 130,
    "varied": lambda chance: chance.randrange(20, 2000),
    "long-tailed": lambda chance: int(40 * chance.paretovariate(2)),
}


@pytest.mark.parametrize("snapshot", [{}, {"kind": AUTOMATIC}], ids=["steps", "time"])
@pytest.mark.parametrize("usable", [glibc, jemalloc])
@pytest.mark.parametrize("sizes", SIZES)
def test_rounding_neither_invents_a_leak_nor_hides_one(ask, tmp_path, sizes, usable, snapshot):
    turning_cache(SIZES[sizes], usable, **snapshot).save(tmp_path / "full.hsp")
    healthy = ask("growth", "full.hsp")
    assert (healthy["verdict"], healthy["sites"][0]["pattern"]) == ("steady", "replacement")

    # With jemalloc, the leak is a tenth of what rounding adds to the frees of the fixed size.
    turning_cache(SIZES[sizes], usable, 132, **snapshot).save(tmp_path / "leak.hsp")
    (cause,) = ask("growth", "leak.hsp")["causes"]
    assert cause["function"] == "remember"
    assert (cause["bytes_per_step"] or cause["bytes_per_time"] * 1000) == pytest.approx(264)


def test_a_line_that_frees_too_few_gains_only_the_difference(ask, tmp_path):
    turning_cache(SIZES["fixed"], jemalloc, freed_share=0.9).save(tmp_path / "a.hsp")
    (cause,) = ask("growth")["causes"]
    assert cause["bytes_per_step"] == pytest.approx(0.1 * 95 * 130, rel=0.1)


def test_a_healthy_line_is_not_blamed_for_gaining_as_many_blocks_as_two_leaks(ask, tmp_path):
    writer, chance = attached(), random.Random(2)
    sites = {name: writer.site(f"{name} {name}.c:1") for name in ("value", "tag", "node", "name")}
    for _ in range(STEPS):
        writer.snapshot()
        for name, count in ("value", 300), ("tag", chance.randint(28, 32)):
            for _ in range(count):
                writer.allocate(sites[name], chance.randrange(50, 900))
                writer.free_preexisting(jemalloc(chance.randrange(50, 900)))
        writer.allocate(sites["node"], 15 * 24, 15)
        writer.allocate(sites["name"], 15 * 10, 15)
    writer.save(tmp_path / "a.hsp")
    assert [cause["function"] for cause in ask("growth")["causes"]] == ["node", "name"]


@pytest.mark.parametrize("swings, pattern", [("regularly", "linear"), ("at random", "undecided")])
def test_a_leak_within_the_noise_of_a_cache_is_not_excused(ask, tmp_path, swings, pattern):
    writer, chance = attached(), random.Random(3)
    cache, leak = writer.site("insert a.c:1"), writer.site("remember a.c:2")
    for step in range(STEPS):
        writer.snapshot()
        count = chance.randint(900, 1100)
        writer.allocate(cache, 100 * count, count)
        swing = (-150, 150)[step % 2] if swings == "regularly" else chance.randint(-150, 150)
        writer.free_preexisting(104, count + swing)
        leaked = chance.randint(1, 4)
        writer.allocate(leak, 100 * leaked, leaked)
    writer.save(tmp_path / "a.hsp")
    assert {site["function"]: site["pattern"] for site in ask("growth")["sites"]} == {
        "insert": "replacement", "remember": pattern}


@pytest.mark.parametrize("usable_size", [24, 4088])
def test_frees_of_unlike_blocks_excuse_no_leak(ask, tmp_path, usable_size):
    turning_cache(SIZES["fixed"], lambda _: usable_size).save(tmp_path / "a.hsp")
    assert [cause["function"] for cause in ask("growth")["causes"]] == ["insert"]


def test_a_fall_just_before_a_detach_is_no_teardown(heapscope, tmp_path):
    writer = attached()
    site = writer.site("enqueue queue.c:5")
    for _ in range(20):
        writer.allocate(site, 100)
        writer.snapshot()
    writer.free(site, 2000, 20)
    writer.snapshot()
    writer.save(tmp_path / "detached.hsp")
    writer.end_reason = EXIT
    writer.save(tmp_path / "exited.hsp")
    for how in (), ("--over-time",):
        assert "teardown" not in heapscope("growth", *how, "detached.hsp").stdout
    assert "teardown" in heapscope("growth", "exited.hsp").stdout


def server(pid=100, **keys):
    """It replaces a block and a mapping in each step. Its gauges count from the attach."""
    writer = attached(pid, **keys)
    cache = writer.site("insert cache.c:5")
    region = writer.site("map_region cache.c:7", kind="mapping")
    older = writer.site(kind="mapping", unrecorded=True, thread=0)
    for step in range(10):
        writer.allocate(cache, 100)
        writer.free_preexisting(104)
        writer.allocate(region, 8192)
        writer.free(older, 8192)
        writer.snapshot(unrecorded_bytes=777, unrecorded_blocks=1, reserved_bytes=4096,
                        whole_peak_bytes=877 + 100 * step, program_resident_bytes=1 << 20)
    return writer


@pytest.fixture
def profile(tmp_path):
    return server().save(tmp_path / "server.hsp")


def test_report_says_what_is_unknown(heapscope, ask, profile):
    text = words(heapscope("report", profile))
    assert "pid 100, attached to, detached after" in text
    assert "before the attach, whose size is unknown; 1.02 KiB in 10 blocks of it were" in text
    assert "Growth: steady" in text
    assert "777" not in text and "Reserved" not in text and "warning" not in text

    (process,) = ask("report", profile)["processes"]
    assert (process["attached"], process["ending"], process["complete"]) == (True, "detached", True)
    assert (process["preexisting_freed_bytes"], process["preexisting_freed_blocks"]) == (1040, 10)
    last = process["snapshots"][-1]
    assert (last["bytes"], last["unrecorded_bytes"], last["reserved_bytes"]) == (1000, None, None)


def test_a_table_of_processes_says_so_too(heapscope, tmp_path, profile):
    server(101, origin="fork").save(tmp_path / "child.hsp")
    text = words(heapscope("report"))
    assert text.count("[detached]") == 2 and "their size is unknown" in text
    assert "forked after an attach" in words(heapscope("report", "child.hsp"))


def test_only_changes_of_older_memory_are_known(heapscope, ask, profile):
    top = ask("top", profile)
    assert (top["attached"], top["mappings"]["unrecorded_bytes"]) == (True, None)
    assert top["reserved_bytes"] is None
    assert "before the attach, whose size is unknown" in words(heapscope("top", profile))

    assert ask("diff", profile)["mappings"]["unrecorded_bytes"] == -9 * 8192
    assert "-936 B in blocks from before the attach" in words(heapscope("diff", profile))
    assert ask("diff", profile, profile)["mappings"]["unrecorded_bytes"] is None


def test_the_whole_heap_has_no_forecast(heapscope, ask, tmp_path):
    turning_cache(SIZES["fixed"], leak_size=50).save(tmp_path / "a.hsp")
    answer = ask("growth", "--limit", "1G")
    assert (answer["verdict"], answer["limit_bytes"]) == ("growing", 1 << 30)
    assert [answer[name] for name in ("heap_bytes", "limit_step", "speeds_up")] == [None] * 3
    assert "The whole heap is unknown" in words(heapscope("growth", "--limit", "1G"))


def test_exports_leave_unknown_figures_empty(heapscope, tmp_path, profile):
    rows = list(csv.DictReader(io.StringIO(heapscope("export", "--format=csv", profile).stdout)))
    assert {(row["unrecorded_bytes"], row["reserved_bytes"]) for row in rows} == {("", "")}
    heapscope("export", "--format=sqlite", profile, "-o", "out.db")
    database = sqlite3.connect(tmp_path / "out.db")
    assert database.execute("SELECT attached, complete FROM processes").fetchall() == [(1, 1)]
    assert database.execute("SELECT max(unrecorded_bytes) FROM snapshots").fetchall() == [(None,)]
    assert database.execute("""SELECT max(bytes) FROM mapping_history JOIN mapping_sites
                               USING (site_id) GROUP BY unrecorded""").fetchall() == [
        (10 * 8192,), (None,)]


def test_gates_on_what_is_known_work(heapscope, profile):
    result = heapscope("check", profile, "--max-growth=0", "--max-peak=1000", "--max-resident=1M",
                       "--baseline", profile)
    assert "4 of 4 budgets met" in result.stdout
    assert "without the heap from before the attach" in words(result)
    heapscope("check", profile, "--max-peak=999", status=1)


def test_gates_on_the_whole_heap_do_not_pass(heapscope, tmp_path, profile):
    started = ProfileWriter(pid=7)
    started.allocate(started.site("main a.c:1"), 50)
    started.snapshot(whole_peak_bytes=50)
    started.save(tmp_path / "started.hsp")
    heapscope("check", "started.hsp", "--max-heap=1G")

    for *arguments, whose in [
            (profile, "--max-heap=1", "the process"),
            (profile, "started.hsp", "--max-heap=1G", "the process"),
            (profile, "--baseline=started.hsp", "--baseline-of=heap", "the process"),
            ("started.hsp", "--baseline", profile, "--baseline-of=heap", "the baseline's process")]:
        result = heapscope("check", *arguments, "--allow-uncounted", "--json", status=2)
        (budget,) = [each for each in json.loads(result.stdout)["budgets"]
                     if each["result"] == "error"]
        assert budget["message"].startswith(f"{whose} was attached to")
        assert whose != "the process" or budget["measured_bytes"] is None


def test_watch_does_not_call_a_replacement_growing(heapscope, profile):
    line = heapscope("watch", profile).stdout
    assert ", detached;" in line and "heap from before the attach unknown" in line
    assert "growing" not in line


def test_only_an_attached_process_can_unmap_more_than_it_mapped(heapscope, tmp_path):
    writer = ProfileWriter(mappings="yes")
    writer.free(writer.site(kind="mapping", unrecorded=True, thread=0), 4096)
    writer.snapshot()
    assert "impossible" in heapscope("report", writer.save(tmp_path / "a.hsp"), status=2).stderr


def test_frees_beyond_any_heap_are_refused(heapscope, tmp_path):
    writer = attached()
    writer.free_preexisting(1 << 40, 1 << 40)
    writer.snapshot()
    assert "impossible" in heapscope("report", writer.save(tmp_path / "a.hsp"), status=2).stderr
