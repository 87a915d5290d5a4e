"""`report --html`, driven in headless Chromium."""

import json
import random
import re

import pytest

import harness
from html_sample import simulation
from profile_writer import AUTOMATIC, RECORDING, Frame, Location, ProfileWriter, uint
from system_programs import require_module

require_module("selenium")
pytest_plugins = ["html_fixtures"]
pytestmark = pytest.mark.usefixtures("with_html")

from selenium.webdriver import Keys  # noqa: E402


def figures_of(rows):
    return {row["function"]: (row["flat_bytes"], row["cum_bytes"]) for row in rows}


def test_opens_on_the_answer_and_leads_from_it_to_the_source(report, sim):
    page = report(sim)
    assert "Growing by 100 B a step" in page.text("#verdict")
    assert "12.7 KiB exactly 13,000 bytes" in page.text("#peak")
    assert page.texts("#growing .site-head") == ["remember (sim.c:12) via std::vector::push_back"]
    assert page.text("#growing .quote") == "statement(12);"
    assert page.texts("#largest .site-head .name")[:2] == ["solve", "build_mesh"]
    assert not page.texts("#left-out, .stale, .warning")
    assert page.js("return performance.getEntriesByType('resource').length") == 0

    page["#largest .link"].click()
    assert page.frames("[aria-current]") == ["solve: 7.81 KiB"]
    assert page.texts("#source .hot") == ["7.81 KiB 25 statement(25);"]


def test_timeline_is_stacked_marked_and_picks_snapshots(report, sim, heapscope):
    page = report(sim)
    assert page.texts(".legend .name") == ["build_mesh", "remember", "lookup"]
    assert "peak 12.7 KiB, between steps" in page.timeline_labels()
    page.click_timeline(7)
    assert page.texts(".legend .amount") == ["3.91 KiB", "700 B", "0 B"]
    assert page.frames() == ["all: 4.59 KiB", "main: 4.59 KiB", "build_mesh: 3.91 KiB",
                             "advance: 700 B", "remember: 700 B"]

    page.click_timeline(2, shift=True)
    assert re.search("from step 2 .* to step 7", page.text("#flame .caption"))
    assert page.frames()[-2:] == ["remember: +500 B", "lookup: -500 B"]
    assert page[".frame[aria-label^=lookup]"].size["width"] > 500
    rows = json.loads(heapscope("diff", sim, "--from=3", "--to=9", "--json").stdout)["rows"]
    assert {name: pair for name, pair in page.figures().items() if any(pair)} == figures_of(rows)

    page["#changes"].click()
    assert page.texts(".legend .name") == ["remember", "lookup"]
    page.choose("#axis", 1)
    assert {"Instructions", "mesh built", "peak 12.7 KiB"} <= set(page.timeline_labels())
    assert page.texts(".legend .name")[0] == "solve"


def test_the_peak_between_steps_has_its_own_legend(report, sim):
    page = report(sim)
    page["#show-peak"].click()
    assert page.texts(".legend li") == [
        "solve (sim.c:25) 7.81 KiB", "build_mesh (sim.c:5) 3.91 KiB", "remember (sim.c:12) 500 B",
        "lookup (sim.c:16) 500 B"]


def test_search_finds_a_line_as_the_text_reports_print_it(report, sim):
    page = report(sim)
    page["#show-peak"].click()
    for query in ("sim.c:22", "advance (sim.c:22)"):
        page.type("#search", query)
        assert page.frames(".match") == ["advance: 8.79 KiB"]
        assert page.text(".found") == "Matches: 7.81 KiB (61.5%)"
    page.type("#filter", "sim.c:12")
    assert list(page.figures()) == ["remember"]
    page.type("#search", "sim.c:2")
    assert page.text(".found") == "No match"
    page["#show-end"].click()
    page.type("#search", "sim.c:22")
    assert page.text(".found") == "No match here, but elsewhere in the run"


def test_a_glob_chooses_a_part_of_a_numbered_series(report, tmp_path):
    writer = ProfileWriter()
    site = writer.site("main a.c:1")
    for step in range(20):
        writer.allocate(site, 10)
        writer.snapshot(f"step_{step}")
    page = report(writer.save(tmp_path / "a.hsp"), "--name=step_1?")
    assert re.search(r"step 0 of “step_1\?” .*step 9 .*: \+90 B", page.text("#flame .caption"))
    page.click_timeline(2)
    assert page.text("#flame .caption .figure") == "130 B"


def test_pauses_in_recording_are_marked(report, tmp_path):
    writer = ProfileWriter()
    writer.allocate(writer.site("main a.c:1"), 64)
    for on, time in ((1, 0), (0, 1500), (1, 4500)):
        writer.add(RECORDING, uint(on) + uint(time) + uint(time))
    for number in range(6):
        writer.snapshot(kind=AUTOMATIC, recording=not 1 <= number <= 3)
    page = report(writer.save(tmp_path / "a.hsp"))
    assert page.timeline_labels().count("recording off") == 1


def test_flame_graph_zooms_searches_and_inverts(report, sim):
    page = report(sim)
    page["#show-peak"].click()
    page[".frame[aria-label^=advance]"].click()
    assert page.frames(".ancestor") == ["all: 12.7 KiB", "main: 12.7 KiB"]
    assert "build_mesh: 3.91 KiB" not in page.frames()
    page["#flame-reset"].click()
    page["#search"].send_keys("MESH")
    assert page.frames(".match") == ["build_mesh: 3.91 KiB"]
    assert page.text(".found") == "Matches: 3.91 KiB (30.8%)"
    page["#invert"].click()
    assert page.frames()[1:4] == ["solve: 7.81 KiB", "advance: 7.81 KiB", "main: 7.81 KiB"]
    page["#runtime"].click()
    assert "std::vector::push_back: 500 B" in page.frames()
    page.choose("#metric", "allocatedBlocks")
    assert page.frames()[:2] == ["all: 12", "std::vector::push_back: 9"]


def test_functions_equal_top_sort_and_lead_to_their_neighbours(report, sim, heapscope):
    page = report(sim)
    page["#show-peak"].click()
    rows = json.loads(heapscope("top", sim, "--json").stdout)["rows"]
    assert page.figures() == figures_of(rows)
    page["#function-table th:nth-child(4) button"].click()
    assert list(page.figures())[:3] == ["main", "advance", "solve"]
    page["#function-table th button"].click()
    assert list(page.figures()) == sorted(page.figures())
    page["#function-table tbody .link"].click()
    assert page.texts("#callers li") == ["main (sim.c) 8.79 KiB"]
    assert page.texts("#callees .name")[0] == "solve"
    assert page.texts("#source .hot code") == [f"statement({n});" for n in (20, 21, 22)]
    page["#callers .link"].click()
    assert page.text("h3") == "main"
    page["#filter"].send_keys("look")
    assert list(page.figures()) == ["lookup"]


def test_keyboard_alone_in_a_narrow_dark_window(report, sim):
    page = report(sim, width=360, scheme="dark")
    assert page.js("return document.documentElement.scrollWidth") == 360
    background = "return getComputedStyle(document.body).backgroundColor"
    dark = page.js(background)
    page.press(Keys.TAB)
    page.press(Keys.ENTER)
    assert dark.startswith("rgb(16,") and page.js(background).startswith("rgb(244,")

    def tab_to(selector):
        for _ in range(30):
            page.press(Keys.TAB)
            if page.js("return document.activeElement.matches(arguments[0])", selector):
                return
        pytest.fail(f"Tab never reached {selector}")

    tab_to("canvas")
    page.press(Keys.HOME, Keys.RIGHT, Keys.SHIFT, Keys.RIGHT, Keys.RIGHT)
    assert re.search(r"from step 1 .* to step 3 .*: \+200 B", page.text("#flame .caption"))
    page.press(Keys.ESCAPE)
    tab_to(".frame")
    for key in (Keys.DOWN, Keys.DOWN, Keys.RIGHT, Keys.ENTER):
        page.press(key)
    assert page.frames(":not(.ancestor)")[0] == "advance: 800 B"
    page.press(Keys.ESCAPE)
    assert page.frames(".ancestor") == []


def test_ranks_have_an_overview_and_a_chooser(report, tmp_path):
    for rank in range(4):
        writer = simulation(creep=100 * (rank == 2), pid=100 + rank, rank=rank)
        writer.save(tmp_path / f"heapscope.{100 + rank}.hsp", complete=rank != 3)
    page = report(tmp_path, width=400)
    assert page.js("return document.documentElement.scrollWidth") == 400
    assert "in rank 2" in page.text("#verdict") and "on rank 2" in page.text("#growing")
    assert page.text(".warning") == "1 profile is incomplete."
    assert page.text("#curves .key") == "minimummeanmaximum"
    page["#process-table th:last-child button"].click()
    assert page.texts("#process-table td.verdict")[:2] == ["growing by 100 B a step", "steady"]
    page["#process-table a"].click()
    page.wait_for("#facts", "rank 2")
    page.choose("#process", 3)
    page.wait_for(".warning", "The profile is incomplete")
    assert "Steady" in page.text("#verdict") and "Latest" in page.text("#final")
    page.choose("#process", "all")
    page.wait_for("#count", "4 1 growing")


def test_real_run_as_profile_and_as_massif_file(report, heapscope, program, tmp_path):
    example = program(harness.SOURCE / "examples/creep.cpp", "-O1")
    heapscope("run", "--record-from-start=no", "--profile-file=run.hsp",
              "--heapscope-out-file=run.out", example, 8)
    page = report("run.hsp")
    assert "Growing by 32 B a step" in page.text("#verdict")
    assert "history_.push_back" in page.text("#growing .quote")

    page = report("run.out", "--source-dir", harness.SOURCE / "examples")
    assert "the highest snapshot" in page.text("#peak") and not page.texts("#final")
    drawn, totals = page.js("return Chart.getChart(document.querySelector('canvas')).data.datasets"
                            ".map(set => set.data.map(point => Math.round(point.y)))"
                            ".filter((_, i, all) => i == 0 || i == all.length - 1).reverse()")
    assert drawn == totals
    assert page.texts("#metric option") == ["Live bytes"]
    assert "change_by_row" in page.text("#largest .quote")
    top = json.loads(heapscope("top", "run.out", "--json").stdout)
    assert sum(own for own, _ in page.figures().values()) == top["total_bytes"]


def test_files_with_little_in_them(report, tmp_path):
    page = report(ProfileWriter().save(tmp_path / "cut.hsp", complete=False))
    assert "Unknown" in page.text("#peak") and "incomplete" in page.text(".warning")

    writer = ProfileWriter()
    writer.note("never-started", "nothing was recorded")
    writer.snapshot(kind=AUTOMATIC, recording=False)
    page = report(writer.save(tmp_path / "off.hsp"))
    assert "Unknown" in page.text("#peak") and page.text(".warning") == "Nothing was recorded"
    assert not page.texts("#timeline, #curves")

    (tmp_path / "bare.out").write_text("desc: (none)\ncmd: a\ntime_unit: i\n" + "".join(
        f"snapshot={n}\ntime={n}\nmem_heap_B={n * 8}\nmem_heap_extra_B=0\nmem_stacks_B=0\n"
        "heap_tree=empty\n" for n in range(3)))
    page = report("bare.out")
    assert "16 B" in page.text("#peak") and page.texts("#curves") and not page.texts("#flame")


def test_the_programs_text_stays_text(report, tmp_path):
    text = b"</script><img src=x onerror=alert(1)>\"'&amp;\n\x1b[31m\xff;=@DATA@<!--"
    shown = "</script><img src=x onerror=alert(1)>\"'&amp;\\n\\x1b[31m\\xff;=@DATA@<!--"
    (tmp_path / "a.c").write_bytes(text.replace(b"\n", b"") + b"\n")
    writer = ProfileWriter(args=[text], cwd=str(tmp_path))
    site = writer.site(Frame((Location("x" * 10_000, "a.c", 1),)),
                       Frame((Location(text, text, 2),), text), "__proto__ constructor:3")
    writer.note("odd", text)
    for _ in range(8):
        writer.allocate(site, 8)
        writer.snapshot(text)
    page = report(writer.save(tmp_path / "a.hsp"))
    assert page.text(".warning") == shown and shown in page.text("#verdict")
    assert "</script><img" in page.driver.title and "</script><img" in page.text("h1")
    assert page.text("#source code").startswith("</script><img")
    assert "x" * 10_000 in page.figures()
    assert page.js("return [document.images.length, document.documentElement.scrollWidth]") == [
        0, 1280]


def test_source_is_found_left_out_or_called_stale(report, tmp_path):
    (tmp_path / "moved/src").mkdir(parents=True)
    for name in ("sim.c", "notes.txt"):
        (tmp_path / "moved/src" / name).write_text("private();\n" * 40)
    profile = simulation(source="/gone/src/sim.c").save(tmp_path / "a.hsp")
    assert "--source-dir" in report(profile).text("#source")
    page = report(profile, "--source-dir=moved")
    assert "private" in page.text("#source") and "newer than the run" in page.text("#source")
    assert "private" not in report(profile, "--source-dir=moved", "--no-source").text("main")
    profile = simulation(source="moved/src/notes.txt").save(tmp_path / "b.hsp")
    assert "private" not in report(profile).text("main")


def test_a_large_profile_keeps_its_peak_and_creep_and_says_what_is_left_out(report, tmp_path):
    chance = random.Random(1)
    writer = ProfileWriter()
    sites = [writer.site(f"fill_{n % 1500} a.c:{n % 1500 + 1}", f"part_{n // 1500} a.c:1")
             for n in range(6000)]
    creep, spike = writer.site("creep a.c:7", "main a.c:9"), writer.site("spike a.c:8")
    sizes = [chance.randrange(10_000, 90_000) for _ in sites]
    for site, size in zip(sites, sizes):
        writer.allocate(site, size)
    for step in range(3000):
        writer.allocate(creep, 1)
        if step in (1234, 1235):
            (writer.allocate if step == 1234 else writer.free)(spike, 1_000_000)
        writer.snapshot("step")
    writer.save(tmp_path / "heapscope.100.hsp")
    # A padded neighbour takes nearly all the room, which processes share by file size.
    padded = ProfileWriter(pid=101)
    padded.add(200, bytes(100 << 20))
    padded.save(tmp_path / "heapscope.101.hsp")
    page = report(tmp_path)
    (tmp_path / "heapscope.101.hsp").unlink()
    page.choose("#process", 0)
    page.wait_for("#left-out", "of 3,000 snapshots")
    assert "Of 6,002 sites" in page.text("#left-out")
    assert page.frames() == ["all: +2.93 KiB", "main: +2.93 KiB", "creep: +2.93 KiB"]
    page["#show-peak"].click()
    assert "step 1,234" in page.text("#flame .caption")
    assert page["#flame .caption .figure"].get_attribute("title") == (
        f"{sum(sizes) + 1_001_235:,} bytes")


def test_without_scripts_the_page_is_the_text_report(heapscope, sim):
    html = heapscope("report", sim, "--html", "-").stdout
    assert "growing by 100 B a step" in re.search("<pre>(.*?)</pre>", html, re.DOTALL)[1]


def test_page_and_json_do_not_share_standard_output(heapscope, sim):
    result = heapscope("report", sim, "--html", "-", "--json", status=2)
    assert result.stdout == "" and "name a file for --html" in result.stderr


def test_no_profile_and_no_older_page_is_lost(heapscope, sim, tmp_path):
    other = simulation().save(tmp_path / "other.hsp")
    (tmp_path / "old.html").write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for output in (sim, other):
        assert "is a profile" in heapscope("report", sim, "--html", output, status=2).stderr
    heapscope("report", sim, "--name=none", "--html=old.html", status=2)
    heapscope("report", sim, "--source-dir=none", "--html=old.html", status=2)
    heapscope("report", sim, "--no-source", status=2)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
