"""The HTML report has the rows of `top` and `diff`: their names, their figures and their order."""

import re

import pytest

from harness import PROGRAMS
from html_sample import stepper
from profile_writer import ProfileWriter
from system_programs import LONE_MPI
from system_programs import require_module

require_module("selenium")
pytest_plugins = ["html_fixtures"]

PYTHON = "/usr/bin/python3"


def same_names(heapscope, program, folder):
    parts = [word for part in "ab" for word in ("-xc", PROGRAMS / f"same_names_{part}.c")]
    heapscope("run", program("same_names", *parts))
    return {"init (same_names_b.c)": "+440 B", "make (same_names.cpp)": "900 B",
            "make (same_names.cpp:23)": "900 B"}


def stripped(heapscope, program, folder):
    heapscope("run", program("handover", "-s"))
    return {r"0x\w+ \(in handover\)": "-7.12 KiB"}


def cpython(heapscope, program, folder):
    script = "import os\nkept = []\nfor n in range(9): kept.append(bytes(999)), os.fspath('')"
    heapscope("run", "--record-from-start=no", "--start-at=PyOS_FSPath",
              "--snapshot-at=PyOS_FSPath", PYTHON, "-S", "-c", script,
              env={"PYTHONMALLOC": "malloc"})
    return {}


def lammps(heapscope, program, folder):
    alone = {**LONE_MPI, "TMPDIR": folder}
    heapscope("run", "--start-at=LAMMPS_NS::Verlet::run",
              "--snapshot-at=LAMMPS_NS::FixNVE::initial_integrate",
              "lmp", "-in", PROGRAMS / "melt.lmp", "-var", "leak", 1, "-log", "none", env=alone)
    return {}


def ties(heapscope, program, folder):
    """Sizes and shares that lie halfway between two printed values, and blocks of no bytes."""
    writer = ProfileWriter()
    sizes = [1152, 1408, 10_496, 11_008, 102_912, 103_936, 1_047_552, 1_179_648, 10_000, 30_000, 0]
    sizes.append(4_000_000 - sum(sizes))
    sites = [writer.site(f"fill_{n} a.c:{n + 1}", "main a.c:50") for n in range(len(sizes))]
    writer.snapshot("step")
    for site, size in zip(sites, sizes):
        writer.allocate(site, size)
    writer.snapshot("step")
    writer.save(folder / "heapscope.100.hsp")
    return {"fill_0 (a.c)": "1.12 KiB", "fill_8 (a.c)": "0.2%", "fill_10 (a.c)": "0 B"}


def library(heapscope, program, folder):
    stepper().save(folder / "heapscope.100.hsp")
    return {"watch (sim.c:19) via Duplicate": "14.1 KiB", "Allocate (in libsolver.so)": "+14.1 KiB"}


def needs(command, record):
    return pytest.param(record, marks=pytest.mark.needs(command))


def printed_rows(heapscope, columns, *command):
    """Each row's name in the heap's table, and its text in `columns`."""
    lines = [*heapscope(*command, "-n", 0, "--width", 1000).stdout.splitlines(), ""]
    cells = [re.split(r"\s{2,}", line.strip()) for line in lines]
    start = next(i for i, row in enumerate(cells) if row[0] == "flat")
    return [(row[-1], *(row[cells[start].index(name)] for name in columns))
            for row in cells[start + 1:lines.index("", start)]]


def shown_rows(page):
    page.js("const more = document.querySelector('#functions .hint .link');"
            "while (!more.hidden) more.click()")
    rows = page.each("#function-table tbody tr", "[...node.cells].filter(cell => cell.offsetWidth)"
                     ".map(cell => cell.textContent.trim())")
    return [tuple(row) for row in rows]


def assert_same(shown, printed):
    """Rows whose figures are equal but for their signs may come in any order."""
    def sizes(rows):
        return [[text.lstrip("+-") for text in figures] for _, *figures in rows]

    assert printed and sorted(shown) == sorted(printed) and sizes(shown) == sizes(printed)


def assert_same_flames(page, printed):
    """The first row of the inverted graph has the flat figures that are wide enough to draw."""
    frames = page.frames("[style*='top:22px']")
    flat = [{f"{label}: {text}", f"{label.rpartition(' (')[0]}: {text}"}
            for label, text, *_ in printed]
    assert flat[0] & set(frames) and set(frames) <= set().union(*flat)
    assert len(set(frames)) == len(frames)


def assert_same_causes(page, printed):
    """The legend lacks `via`, and ends with the sum of the lines that it has no room for."""
    largest = list(zip(page.texts("#largest .cause"), page.texts("#largest .amount")))
    assert largest and largest == [(name, f"{size} {share}") for name, size, share in printed
                                   if size != "0 B"][:5]
    legend = {text for text in page.texts("#legend li:has(.link)") if not text.endswith(" 0 B")}
    assert legend and legend <= {f"{name.split(' via ')[0]} {size}" for name, size, _ in printed}


@pytest.mark.parametrize("record", [same_names, stripped, ties, library, needs(PYTHON, cpython),
                                    needs("lmp", lammps)])
def test_the_rows_are_those_of_top_and_diff(report, heapscope, program, tmp_path, record):
    expected = record(heapscope, program, tmp_path)
    page = report()
    headlines = re.findall(r"^ ?\d+\. (.*)", heapscope("growth", "--width", 1000).stdout, re.M)
    growing = page.each("#growing li", "[...node.querySelectorAll('.cause, .rate')]"
                        ".map(part => part.textContent).join(': ')")
    assert growing == headlines
    page["#invert"].click()
    seen = []

    def compare(columns, *command):
        seen.extend(rows := printed_rows(heapscope, columns, *command))
        assert_same(shown_rows(page), rows)
        assert_same_flames(page, rows)

    top = ("flat", "flat%", "cum", "cum%")
    page["#show-steps"].click()
    compare(("flat", "cum"), "diff")
    page["#show-peak"].click()
    compare(top, "top")
    seen.extend(causes := printed_rows(heapscope, top[:2], "top", "--by=cause"))
    assert_same_causes(page, causes)
    page.choose("#metric", "allocatedBlocks")
    compare(top, "top", "--metric=allocations")
    page["#runtime"].click()
    compare(top, "top", "--metric=allocations", "--runtime-frames")
    for name, figure in expected.items():
        assert any(figure in row and (name == row[0] or re.fullmatch(name, row[0])) for row in seen)


def test_ignore_leaves_the_rows_that_it_leaves_in_top(report, heapscope, tmp_path):
    stepper().save(tmp_path / "heapscope.100.hsp")
    page = report("--ignore=watch")
    page["#show-peak"].click()
    assert_same(shown_rows(page), printed_rows(heapscope, ("flat", "flat%", "cum", "cum%"), "top",
                                               "--ignore=watch"))
    assert page.text("#functions .caption").endswith("23.6 KiB, of which 14.1 KiB is ignored")
    assert page.frames()[:2] == ["all: 9.57 KiB", "main: 9.57 KiB"]
    assert page.texts("#legend li")[0] == "(ignored) 14.1 KiB"


def test_a_stripped_programs_addresses_are_found(report, heapscope, program, tmp_path):
    stripped(heapscope, program, tmp_path)
    page = report()
    assert "Steady" in page.text("#verdict") and "as much is freed" in page.text("#growing")
    page["#show-steps"].click()
    for name, change in printed_rows(heapscope, ["cum"], "diff"):
        for query in (name, name.split()[0]):
            page.type("#search", query)
            assert page.frames(".match") == [f"{name}: {change}"]
