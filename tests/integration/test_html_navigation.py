"""Moving about in the HTML report: its URL, Back, the focus, and choices that go stale."""

import pytest

from html_sample import simulation
from profile_writer import AUTOMATIC, ProfileWriter
from system_programs import require_module

require_module("selenium")
pytest_plugins = ["html_fixtures"]

from selenium.webdriver import Keys  # noqa: E402


def view_of(page):
    return {"texts": page.texts("main"), "frames": page.frames(), "marks": page.timeline_labels(),
            "controls": page.each("input, select", "[node.value, node.checked]"),
            "sort": page.each("th", "node.ariaSort"), "chosen": page.texts(".line.chosen"),
            "theme": page.js("return document.documentElement.dataset.theme")}


def save_job(folder):
    """Rank 2 creeps. Rank 1 has the highest peak."""
    for rank in range(3):
        writer = simulation(creep=100 * (rank == 2), pid=100 + rank, rank=rank, cwd=str(folder))
        if rank == 1:
            writer.allocate(writer.site("gather sim.c:35"), 10_000)
            writer.snapshot(kind=AUTOMATIC)
        writer.save(folder / f"heapscope.{100 + rank}.hsp")
    (folder / "sim.hsp").unlink()
    return folder


def test_reload_keeps_the_view_the_sort_and_the_theme(report, sim):
    page = report(sim)
    page["#growing .link"].click()
    page.click_timeline(2)
    page.click_timeline(7, shift=True)
    page.choose("#metric", "blocks")
    page.choose("#axis", 1)
    for control in ("#theme", "#changes", "#invert", "#runtime", "#function-table th button",
                    ".frame[aria-label^=lookup]"):
        page[control].click()
    page.type("#search", "a&b=#c")
    page.settle()
    before, scroll = view_of(page), page.js("return scrollY")
    assert before["theme"] == "dark" and before["chosen"] and scroll > 0
    page.reload()
    assert (view_of(page), page.js("return scrollY")) == (before, scroll)


def test_back_undoes_each_choice_and_keeps_the_sort_and_the_theme(report, sim):
    page = report(sim)
    captions = [page.text("#flame .caption")]
    page.click_timeline(2)
    captions.append(page.text("#flame .caption"))
    page.press(Keys.SHIFT, Keys.RIGHT, Keys.RIGHT, Keys.RIGHT)
    captions.append(page.text("#flame .caption"))
    line = page["#largest .link"]
    line.click()
    assert page.text("h3") == "solve" and len(set(captions)) == 3
    page["#theme"].click()
    page["#function-table th button"].click()

    page.back()
    assert page.focused == line and page.is_in_view("#largest .link")
    assert page.text("#flame .caption") == captions.pop() and page.text("h3") != "solve"
    while captions:
        page.back()
        assert page.text("#flame .caption") == captions.pop()
    assert view_of(page)["theme"] == "dark" and view_of(page)["sort"][0] == "ascending"


def test_a_bad_or_stale_url_gives_the_usual_view(report, sim, tmp_path):
    page = report(sim)
    usual, plain_url = view_of(page), page.driver.current_url
    keys = "process at from show runtime invert zoom function line axis changes sort theme"
    for value in ("99999", "-1", "__proto__", "length", "%E0<img src=x>"):
        page.visit(plain_url + "#" + "&".join(f"{key}={value}" for key in keys.split()))
        assert view_of(page) == usual
    page.reload()
    assert view_of(page) == usual

    page["#largest .link"].click()
    old_url = page.driver.current_url
    page = report(simulation(creep=200).save(tmp_path / "later.hsp"))
    usual = view_of(page)
    page.visit(old_url)
    assert view_of(page) == usual


@pytest.mark.parametrize("width", [1280, 400])
def test_a_line_far_down_a_long_function_is_shown_whole(report, tmp_path, width):
    call = "keep(" + ", ".join(f"argument_{n}" for n in range(14)) + ");"
    (tmp_path / "long.c").write_text((" " * 40 + call + "\n") * 400)
    writer = ProfileWriter(cwd=str(tmp_path))
    for line in range(10, 400, 10):
        writer.allocate(writer.site(f"work long.c:{line}"), {20: 900, 350: 800}.get(line, 8))
    writer.snapshot()
    page = report(writer.save(tmp_path / "a.hsp"), width=width, height=600)
    page["#largest li:nth-child(2) .link"].click()
    assert page.texts(".line.chosen") == [f"800 B 350 {call}"] and page.is_in_view(".line.chosen")
    assert page.each(".listing", "node.scrollWidth - node.clientWidth") == [0]
    link = page.driver.current_url
    page.driver.get("about:blank")
    page.visit(link)
    assert page.is_in_view(".line.chosen")


@pytest.mark.parametrize("line, rank, source", [
    ("#growing .link", 2, "+900 B 12 statement(12);"),
    ("#largest li:nth-child(3) .link", 1, "9.77 KiB 35 statement(35);")])
def test_a_line_of_the_overview_leads_to_its_details_and_back(report, sim, line, rank, source):
    page = report(save_job(sim.parent))
    for go_back in (page.back, lambda: page["#back a"].click()):
        page[line].click()
        page.wait_for("#back", f"rank {rank}")
        assert page.texts(".line.chosen") == [source]
        assert page.is_in_view(".line.chosen") and page.is_in_view("#back a")
        go_back()
        page.wait_for("#count", "3")
        assert page.focused == page[line]


def test_helpers_that_recorded_nothing_do_not_hide_the_program(report, tmp_path):
    def save_idle(pid, complete):
        helper = ProfileWriter(pid=pid, args=["orted"])
        helper.note("never-started", "nothing was recorded")
        helper.snapshot(kind=AUTOMATIC, recording=False)
        helper.save(tmp_path / f"heapscope.{pid}.hsp", complete)

    save_idle(99, complete=True)
    simulation().save(tmp_path / "heapscope.100.hsp")
    page = report(tmp_path)
    assert page.text("h1") == "./sim" and page.frames() and not page.texts(".warning")
    page["#back a"].click()
    page.wait_for("#process-table", "orted")
    page.reload()
    assert page.text("h1") == "./sim" and page.texts("#count") and not page.texts(".warning")

    save_idle(101, complete=False)
    assert "1 profile is incomplete." in report(tmp_path).texts(".warning")


def test_no_choice_outlives_what_it_chose(report, sim):
    page = report(sim)
    page["#largest .link"].click()
    page[".frame[aria-label^=solve]"].click()
    page["#show-end"].click()
    assert page.text("h3") == "build_mesh" and not page.frames("[aria-current]")
    page["#show-peak"].click()
    assert page.frames(":not(.ancestor)")[0].startswith("advance")
    assert not page.frames("[aria-current]")

    page.type("#search", "mesh")
    page.type("#filter", "mesh")
    assert page.text("h3") == "build_mesh"
    page["#growing .link"].click()
    assert not page.frames(".ancestor") and not page.text(".found")
    assert page.texts("td [aria-current] .name") == ["remember"]

    page["#show-end"].click()
    page.click_timeline(8)
    page["#legend li:nth-child(3) .link"].click()
    assert page.texts(".line.chosen") == ["500 B 16 statement(16);"]
    page.choose("#metric", "allocatedBytes")
    assert "shown" not in page.timeline_labels() and page["#moment"].get_property("value") == ""


def test_the_focus_stays_where_the_user_was(report, tmp_path):
    writer = ProfileWriter()
    for n in range(20):
        writer.allocate(writer.site(f"fill_{n} a.c:{n + 1}", "main a.c:50"), 1000 - n)
    writer.snapshot()
    page = report(writer.save(tmp_path / "a.hsp"))
    page["#function-table tr:nth-child(3) .link"].send_keys(Keys.ENTER)
    assert page.text("h3") == "fill_2" and page.focused.text.startswith("fill_2")
    page["#functions .hint .link"].send_keys(Keys.ENTER)
    assert page.focused.text.startswith("fill_15")
    page["#callers .link"].send_keys(Keys.ENTER)
    assert page.text("h3") == "main" and page.focused == page["#callers"]

    page[".frame[aria-label^=fill_3]"].click()
    frame = page.focused
    page.js("document.querySelector('main').style.width = '900px'")
    page.settle()
    page.settle()
    assert page.focused != frame and page.focused.get_attribute("aria-label") == "fill_3: 997 B"
    page["#flame-reset"].send_keys(Keys.ENTER)
    page.settle()
    assert page.focused == page["#flame-reset"] and not page.frames(".ancestor")
