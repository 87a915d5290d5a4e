"""The HTML report leads with the causes, says what it left out, and tells its entries apart."""

import random
import re

import pytest

from harness import SOURCE
from html_sample import in_library, stepper
from profile_writer import AUTOMATIC, ProfileWriter
from system_programs import require_module

require_module("selenium")
pytest_plugins = ["html_fixtures"]


def plain_text(page):
    return page.js("return document.querySelector('#plain pre').textContent")


def test_a_callback_in_a_library_leads_the_page_of_a_job(report, sim):
    for rank in range(2):
        stepper(pid=100 + rank, rank=rank, cwd=str(sim.parent)).save(
            sim.parent / f"heapscope.{100 + rank}.hsp")
    sim.unlink()
    page = report(sim.parent)
    assert page.texts("#growing .cause") == ["watch (sim.c:19) via Duplicate"]
    assert page.text("#growing .rate") == "+3.12 KiB a step, in 3 stacks, on ranks 0-1"
    assert page.text("#growing .quote") == "statement(19);"
    assert not any(page.each(".where, .via", "node.scrollWidth - node.clientWidth"))

    page["#growing .link"].click()
    page.wait_for("#back", "rank 0")
    assert page.text("#cause") == "watch (sim.c:19) is the cause of +14.1 KiB"
    assert page.texts(".line.chosen") == ["+14.1 KiB 19 statement(19);"]
    assert page.is_in_view(".line.chosen") and not page.texts(".inexact")

    # The line that calls the library is the cause of less than what passes through it.
    page.js("scrollTo(0, 0)")
    page["#largest li:nth-child(2) .link"].click()
    assert page.text("#cause") == "main (sim.c:31) is the cause of 9.57 KiB"
    assert page.texts(".line.chosen") == ["23.6 KiB 31 statement(31);"]
    page.type("#search", "watch (sim.c:19) via Duplicate")
    assert page.frames(".match") == ["watch: 14.1 KiB"]


def test_a_line_of_the_overview_opens_in_a_process_that_has_it(report, tmp_path):
    for pid, line, size in ((100, "gather a.c:1", 9000), (101, "scatter a.c:2", 5000)):
        writer = ProfileWriter(pid=pid)
        writer.allocate(writer.site(line), size)
        writer.snapshot()
        writer.save(tmp_path / f"heapscope.{pid}.hsp")
    page = report(tmp_path)
    page["#largest li:nth-child(2) .link"].click()
    page.wait_for("#back", "pid 101")
    assert page.text("#cause") == "scatter (a.c:2) is the cause of 4.88 KiB"


def test_a_line_in_two_functions_is_one_cause(report, tmp_path):
    writer = ProfileWriter()
    table, entry = (writer.site(f"{name} a.c:4", "main a.c:9") for name in ("make_table", "append"))
    writer.allocate(table, 9000)
    for _ in range(8):
        writer.snapshot("step")
        writer.allocate(entry, 10)
    writer.snapshot("step")
    page = report(writer.save(tmp_path / "a.hsp"))
    assert page.texts("#legend .amount") == ["8.87 KiB"]
    page["#growing .link"].click()
    assert page.text("#cause") == "append (a.c:4) is the cause of +80 B"


@pytest.mark.parametrize("depth, callers", [
    (0, []),
    (1, ["from Monitor (in libsolver.so)", "… 2 more callers"]),
    (3, ["from Monitor (in libsolver.so)", "from Solve (in libsolver.so)", "from main (sim.c:31)"]),
])
def test_depth_limits_the_callers(report, tmp_path, depth, callers):
    page = report(stepper().save(tmp_path / "a.hsp"), "--depth", depth)
    assert page.texts("#growing .callers > div") == callers
    assert page.text("h3") == "watch"
    assert ("from Solve" in plain_text(page)) == (depth == 3)


@pytest.mark.parametrize("processes", [1, 2])
def test_thread_and_ignore_are_stated_at_the_top(report, tmp_path, processes):
    for pid in range(100, 100 + processes):
        writer = stepper(pid=pid)
        writer.allocate(writer.site("worker sim.c:3", thread=2), 64)
        writer.snapshot("step")
        writer.save(tmp_path / f"heapscope.{pid}.hsp")
    assert not report(tmp_path).texts("#filters")

    page = report(tmp_path, "--thread=2")
    sentence = "Only the blocks that thread 2 allocated are counted (--thread)."
    assert page.text("main > :first-child") == sentence and plain_text(page).startswith(sentence)
    assert "in thread 2 only" in page.text("#verdict")

    page = report(tmp_path, "--ignore=Duplicate")
    sentence = "Stacks through Duplicate are left out (--ignore)."
    rate = re.search("Ignored: (.* a step, in . stacks)", plain_text(page))[1]
    peak = "14.1 KiB" if processes == 1 else "28.1 KiB"
    assert page.text("main > :first-child") == f"{sentence} Ignored: {rate}; {peak} at the peak."
    assert plain_text(page).startswith(sentence) and f"without {peak}" in plain_text(page)
    assert "watch" not in page.text("#growing, #largest")


def test_no_two_entries_read_the_same(report, tmp_path):
    for folder in ("first", "second"):
        writer = ProfileWriter(host=folder)
        sites = [writer.site(frame, "main /src/main.c:9") for frame in (
            "init /src/mesh/util.c:5", "init /src/log/util.c:5", "add /src/a.c:1",
            "add(int) /src/a.c:2")]
        sites += map(writer.site, in_library("reserve(int)", "reserve(double)"))
        for _ in range(8):
            for site, size in zip(sites, (100, 99, 98, 97, 20, 10)):
                writer.allocate(site, size)
            writer.snapshot("step")
        (tmp_path / folder).mkdir()
        writer.save(tmp_path / folder / "a.hsp")

    def assert_distinct(*selectors):
        for selector in selectors:
            texts = page.each(selector, "node.textContent")
            assert len(set(texts)) == len(texts) > 1, selector

    page = report("first/a.hsp")
    assert page.texts("#growing .cause")[:2] == ["init (mesh/util.c:5)", "init (log/util.c:5)"]
    page["#callers .link"].click()
    assert_distinct("#growing .cause", "#largest .cause", "#legend .place", "#callees .place",
                    "#function-table .place", "#moment option", ".frame span")
    page["#largest li:nth-child(2) .link"].click()
    assert page.texts("#source h4") == ["mesh/util.c", "log/util.c"]
    assert page.texts(".line.chosen") == ["792 B 5"]

    page = report("first/a.hsp", "second/a.hsp")
    assert_distinct("#process option", "#process-table a")


def test_causes_stay_exact_where_small_sites_are_merged(report, ask, tmp_path):
    chance = random.Random(1)
    writer = ProfileWriter()
    # No one site of `spread` is large enough to keep its stack, but their sum leads.
    spread = [writer.site(*in_library("Allocate", f"Part{n}", "Build"), "spread a.c:7",
                          f"caller_{n} b.c:{n + 1}") for n in range(3000)]
    others = [writer.site(f"fill_{n} c.c:{n + 1}", "main a.c:9") for n in range(6000)]
    for site in spread:
        writer.allocate(site, chance.randrange(100, 900))
    for site in others:
        writer.allocate(site, chance.randrange(10_000, 90_000))
    writer.snapshot()
    profile = writer.save(tmp_path / "heapscope.100.hsp")
    # A padded neighbour takes nearly all the room, which processes share by file size.
    padded = ProfileWriter(pid=101)
    padded.add(200, bytes(100 << 20))
    neighbour = padded.save(tmp_path / "heapscope.101.hsp")
    page = report(tmp_path)
    neighbour.unlink()

    page["#largest .link"].click()
    page.wait_for("#left-out", "are merged into “(small sites)”")
    rows = ask("top", profile, "--by=cause")["rows"]
    assert page.text("#cause").startswith("spread (a.c:7) is the cause of")
    assert page["#cause .figure"].get_attribute("title") == f"{rows[0]['flat']:,} bytes"
    assert page.texts("#legend .name")[:8] == [row["function"] for row in rows[:8]]
    assert page.texts("#callers .name") == ["(callers left out)"]
    assert page.texts("#flame .inexact") and page.texts("#function-detail .inexact")


def test_an_attached_process_is_said_to_be_one(report):
    page = report(SOURCE / "tests/fixtures/version1-attached.hsp")
    assert "from before that is unknown" in page.text("#attached")
    assert "detached" in page.text("#final")
    assert "588 B a step" in page.text("#verdict")


def test_a_run_without_steps_gets_a_function_to_try(report, tmp_path):
    writer = ProfileWriter()
    site = writer.site("advance sim.c:3", "main sim.c:9")
    for _ in range(30):
        writer.allocate(site, 8)
        writer.snapshot(kind=AUTOMATIC)
    page = report(writer.save(tmp_path / "sim.hsp"))
    assert "--snapshot-at=advance" in page.texts("#growing .hint code")
