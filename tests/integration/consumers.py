"""Runs the tools that read the exports, and parses what they print."""

import csv
import io
import json
import re
import shutil
import xml.etree.ElementTree as ElementTree
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import harness
from system_programs import installed, missing

DEBIAN_FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")
FORMATS = ("massif", "callgrind", "pprof", "folded", "sqlite", "csv")


class Ranking(NamedTuple):
    total: int
    flat: dict[str, int]
    cumulative: dict[str, int]


def without_zeros(figures: Counter[str]) -> dict[str, int]:
    return {name: value for name, value in figures.items() if value}


def number(text: str) -> int:
    return int(text.replace(",", ""))


def function_name(row: dict[str, Any]) -> str:
    """What the exports call the place of a row of JSON, SQL or CSV."""
    return str(row["function"] or f"{row['address']} (in {Path(row['object']).name})")


def ranking_of(top_json: str) -> Ranking:
    """What `top --json` or `diff --json` says."""
    top = json.loads(top_json)
    flat: Counter[str] = Counter()
    cumulative: Counter[str] = Counter()
    for row in top["rows"]:
        flat[function_name(row)] += row["flat"]
        cumulative[function_name(row)] += row["cum"]
    return Ranking(top["total"], without_zeros(flat), without_zeros(cumulative))


def quietly(folder: Path, tool: object, *arguments: object, **options: Any) -> str:
    """A tool's output. Its complaints about its input fail the test."""
    result = harness.run([installed(str(tool)), *arguments], cwd=folder, **options)
    assert result.stderr == ""
    return str(result.stdout)


def valgrind_script(name: str) -> Path:
    beside = Path(harness.configured("VALGRIND")).with_name(name)
    return beside if beside.exists() else Path(name)


class MassifRow(NamedTuple):
    time: int
    total: int
    heap: int


class MassifReport(NamedTuple):
    text: str
    rows: list[MassifRow]
    peak: MassifRow | None


def ms_print(path: Path) -> MassifReport:
    text = quietly(path.parent, valgrind_script("ms_print"), "--threshold=0", path.name)
    rows = [MassifRow(*map(number, row)) for row in
            re.findall(r"^ *\d+ +([\d,]+) +([\d,]+) +([\d,]+) +[\d,]+ +[\d,]+$", text, re.M)]
    peak = re.search(r"(\d+) \(peak\)", text)
    return MassifReport(text, rows, rows[int(peak[1])] if peak else None)


def callgrind_annotate(path: Path, event: str = "Bytes") -> Ranking:
    def annotate(inclusive: str) -> tuple[int, dict[str, int]]:
        text = quietly(path.parent, valgrind_script("callgrind_annotate"), "--auto=no",
                       "--threshold=100", "--show-percs=no", f"--show={event}", f"--sort={event}",
                       f"--inclusive={inclusive}", path)
        figures: Counter[str] = Counter()
        for cost, name in re.findall(r"^ *([\d,]+)  [^:\n]*:(.*?)(?: \[[/?].*\])?$", text, re.M):
            figures[name] += number(cost)
        del figures["(all stacks)"]
        total = re.search(r"^ *([\d,]+|\.) +PROGRAM TOTALS", text, re.M)
        assert total, text
        return number(total[1].replace(".", "0")), without_zeros(figures)

    total, flat = annotate("no")
    return Ranking(total, flat, annotate("yes")[1])


def pprof(path: Path, *options: object) -> Ranking:
    text = quietly(path.parent, "go", "tool", "pprof", "-top", "-nodefraction=0", "-unit=B",
                   *options, path, env={"PPROF_TMPDIR": path.parent, "HOME": path.parent})
    flat: Counter[str] = Counter()
    cumulative: Counter[str] = Counter()
    for own, within, name in re.findall(r"^ *(-?\d+)B? +\S+% +\S+% +(-?\d+)B? +\S+%  (.*)$", text,
                                        re.M):
        flat[name] += int(own)
        cumulative[name] += int(within)
    return Ranking(sum(flat.values()), without_zeros(flat), without_zeros(cumulative))


def flame_graph(path: Path) -> list[tuple[str, int]]:
    """The name and the size of each box. The whole is called `all`."""
    tool = shutil.which("flamegraph.pl") or DEBIAN_FLAMEGRAPH
    if not Path(tool).exists():
        missing("flamegraph.pl")
    svg = ElementTree.fromstring(quietly(path.parent, "perl", tool, "--minwidth=0", path))
    titles = [re.fullmatch(r"(.*) \(([\d,]+) samples, .*\)", title.text or "")
              for title in svg.iter("{http://www.w3.org/2000/svg}title")]
    return [(title[1], number(title[2])) for title in titles if title]


def query(path: Path, sql: str) -> list[dict[str, Any]]:
    text = quietly(path.parent, "sqlite3", "-init", "/dev/null", "-batch", "-json", path, sql)
    return list(json.loads(text or "[]"))


def read_csv(text: str) -> list[dict[str, str]]:
    rows = list(csv.DictReader(io.StringIO(text, newline=""), strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


def spreadsheet(path: Path) -> list[dict[str, str | float]]:
    """The cells as Gnumeric takes them: numbers and text, by heading. A formula fails the test."""
    sheet = path.with_suffix(".xml")
    quietly(path.parent, "ssconvert", "-I", "Gnumeric_stf:stf_csvtab", "-T",
            "Gnumeric_XmlIO:sax:0", path, sheet,
            env={"LC_ALL": "C.UTF-8", "GSETTINGS_BACKEND": "memory", "HOME": path.parent})
    rows: dict[str, dict[str, str | float]] = {}
    headings: dict[str, str] = {}
    for cell in ElementTree.parse(sheet).iter("{http://www.gnumeric.org/v10.dtd}Cell"):
        text, kind = cell.text or "", cell.get("ValueType")
        assert kind in ("40", "60"), f"neither a number nor text: {text}"
        if cell.attrib["Row"] == "0":
            headings[cell.attrib["Col"]] = text
        else:
            row = rows.setdefault(cell.attrib["Row"], {})
            row[headings[cell.attrib["Col"]]] = float(text) if kind == "40" else text
    return list(rows.values())
