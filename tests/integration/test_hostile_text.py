"""Text from a really profiled program stays text in the output of every command."""

import gzip
import json
import os
import pty
import re
import subprocess
import xml.etree.ElementTree as ElementTree

import consumers
import harness
import pytest

LONG_NAME = "long_" + "x" * 10_000
# What the program's symbols become, how the exports spell that, and the bytes of a step.
SYMBOLS = [
    (b"=1+1,\"q\" 'r' `s` |t| [u](v)", "=1+1,\"q\" 'r' `s` |t| [u](v)", 9000),
    (b"</script><b>&amp;]]><!--", "</script><b>&amp;]]><!--", 8000),
    (b"a;=2\nfn=b\r\tc 12", r"a;=2\nfn=b\r\tc 12", 7000),
    (b"\x1b[31m\x1b]0;t\x07\xc2\x9b\xe2\x80\xae", r"\x1b[31m\x1b]0;t\x07\u009b\u202e", 6000),
    (b"@bad\xff\xc3 caf\xc3\xa9 {} %s", r"@bad\xff\xc3 café {} %s", 5000),
]
FLAT = {LONG_NAME: 12 * 10_000, **{shown: 12 * size for _, shown, size in SYMBOLS}}
TOTAL = sum(FLAT.values())
ARGUMENTS = [LONG_NAME.encode(), *(raw for raw, _, _ in SYMBOLS), b"\n# title\n\x1b[2J\xff"]
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
ASCII_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f]")
COLOURS = re.compile("\x1b\\[[0-9;]*m")


def assert_harmless(data):
    assert not CONTROLS.search(data.decode("utf-8"))


@pytest.fixture(scope="module")
def recorded(program, tmp_path_factory):
    """The folder with the run's files, and what the run printed."""
    binary = program("hostile_text", f"-DLONG_NAME={LONG_NAME}").read_bytes()
    for number, (raw, _, _) in enumerate(SYMBOLS):
        binary, count = re.subn(b"replaced_%d_+" % number,
                                lambda found: raw.ljust(len(found[0]), b"\0"), binary)
        assert count > 0
    folder = tmp_path_factory.mktemp("text") / os.fsdecode(b"=dir \"<b>;\n\x1b[31m\xff")
    folder.mkdir()
    executable = folder / os.fsdecode(b"=sim\"<i>&|\n\x1b[5m\xfe")
    executable.write_bytes(binary)
    executable.chmod(0o755)
    command = harness.heapscope_command(
        "run", f"--profile-file={folder}/run.hsp", f"--heapscope-out-file={folder}/run.out",
        b"--snapshot-at=never\x1b[31m\n\xff\xc2\x9b", executable, *ARGUMENTS)
    return folder, harness.run(command, cwd=folder, text=False).stderr


@pytest.fixture
def profile(recorded):
    return recorded[0] / "run.hsp"


@pytest.fixture
def exported(heapscope, profile, tmp_path):
    def write(format_name, *options):
        path = tmp_path / f"out.{format_name}"
        heapscope("export", "--format", format_name, profile, "-o", path, *options)
        if format_name not in ("pprof", "sqlite"):
            assert_harmless(path.read_bytes())
        return path

    return write


def test_run_prints_no_controls(recorded):
    assert b"run.hsp" in recorded[1] and b"never" in recorded[1]
    assert not ASCII_CONTROLS.search(recorded[1].decode("utf-8", "ignore"))


def test_the_recorders_massif_file(recorded):
    report = consumers.ms_print(recorded[0] / "run.out")
    assert report.peak.heap == TOTAL and LONG_NAME in report.text
    assert not ASCII_CONTROLS.search(report.text)


def test_the_recorder_escapes_beyond_ascii(recorded):
    assert_harmless(recorded[1])
    assert_harmless((recorded[0] / "run.out").read_bytes())


def test_massif_export(exported):
    report = consumers.ms_print(exported("massif"))
    assert report.peak.heap == TOTAL
    assert all(f": {name} (" in report.text for name in FLAT)


def test_callgrind_export(exported):
    ranking = consumers.callgrind_annotate(exported("callgrind"))
    assert (ranking.total, ranking.flat) == (TOTAL, FLAT)


def test_pprof_export(exported):
    path = exported("pprof")
    assert consumers.pprof(path).flat == FLAT
    assert b"\x1b[" not in gzip.decompress(path.read_bytes())


@pytest.mark.parametrize("by", ["function", "line"])
def test_folded_export(exported, by):
    boxes = consumers.flame_graph(exported("folded", "--by", by))
    assert sorted(size for name, size in boxes if not re.match("all|main|grow", name)
                  ) == sorted(FLAT.values())
    assert ("all", TOTAL) in boxes


def test_sqlite_export(exported):
    path = exported("sqlite")
    rows = consumers.query(path, "SELECT * FROM peak_functions")
    assert {row["function"]: row["bytes"] for row in rows} == FLAT
    assert set(FLAT) < {row["name"] for row in consumers.query(path, "SELECT * FROM series")}
    assert not CONTROLS.search(consumers.quietly(path.parent, "sqlite3", path, ".dump"))


def test_csv_export(exported):
    names = {name.replace(";=", ";'=") for name in FLAT}
    rows = consumers.spreadsheet(exported("csv", "--by", "stack"))
    assert {row["function"] for row in rows} == names
    assert sum(row["flat_bytes"] for row in rows) == TOTAL
    path = exported("csv")
    assert names < {row.get("name") for row in consumers.spreadsheet(path)}
    for row in consumers.read_csv(path.read_text()):
        assert not any(re.search(r"(^|;)[=+\-@]", cell) for cell in row.values())


# The arguments, the exit status, and something that must be in the output.
TEXT_COMMANDS = [
    (("report",), 0, "</script>"),
    (("top",), 0, "</script>"),
    (("top", "--full-names"), 0, LONG_NAME),
    (("top", "--by", "stack"), 0, "grow (script>"),
    (("top", "--by", "file"), 0, ".c"),
    (("top", "--by", "library"), 0, "sim"),
    (("top", "--function", "main", "--at", ARGUMENTS[-1]), 0, "title"),
    (("top", "--at", b"no\x1b[2J\xff"), 2, "no snapshot"),
    (("diff", "--from", SYMBOLS[3][0], "--to", "first", "--by", "line"), 0, "31m"),
    (("growth",), 0, "</script>"),
    (("growth", "--name", SYMBOLS[3][0]), 0, "31m"),
    (("growth", "--name", "absent"), 2, "absent"),
    (("check", "--max-peak", "1", "--max-growth", "0"), 1, "</script>"),
    (("dump",), 0, LONG_NAME),
    (("watch", "--count", "1"), 0, "sim"),
]


def on_a_terminal(command, folder):
    outer, inner = pty.openpty()
    environment = {"LC_ALL": "C.UTF-8", "TERM": "xterm", "NO_COLOR": ""}
    with harness.started(command, environment, cwd=folder, stdout=inner, stderr=inner):
        os.close(inner)
        chunks = []
        try:
            while chunk := os.read(outer, 65536):
                chunks.append(chunk)
        except OSError:  # how a terminal says that its last writer has gone
            pass
        os.close(outer)
    return b"".join(chunks).replace(b"\r\n", b"\n")


@pytest.mark.parametrize("arguments, status, expected", TEXT_COMMANDS,
                         ids=[f"{row[0][0]}{i}" for i, row in enumerate(TEXT_COMMANDS)])
def test_text_output(heapscope, profile, tmp_path, arguments, status, expected):
    logged = heapscope(*arguments, profile, status=status, text=False, stderr=subprocess.STDOUT)
    assert logged.stdout.isascii() and expected.encode() in logged.stdout
    assert_harmless(logged.stdout)
    assert b"\n# title" not in logged.stdout and b"\nfn=b" not in logged.stdout
    if arguments[0] != "watch":
        shown = on_a_terminal(harness.heapscope_command(*arguments, profile), tmp_path)
        assert expected.encode() in shown and b"\x1b[5m" not in shown
        assert_harmless(COLOURS.sub("", shown.decode()).encode())


def strings_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return {text for item in value for text in strings_in(item)}
    return {value} if isinstance(value, str) else set()


@pytest.mark.parametrize("arguments", [
    ("report",), ("top",), ("diff",), ("growth",), ("check", "--max-growth", "0")],
    ids=lambda arguments: arguments[0])
def test_json_keeps_the_text(heapscope, profile, arguments):
    status = 1 if arguments[0] == "check" else 0
    data = heapscope(*arguments, "--json", profile, text=False, status=status).stdout
    assert_harmless(data)
    names = {LONG_NAME, *(raw.decode("utf-8", "replace") for raw, _, _ in SYMBOLS[:2])}
    strings = strings_in(json.loads(data))
    assert names <= strings
    assert any(text.endswith('";\x1b[31m\ufffd ]]> & |`x`\n.c') for text in strings)


def test_junit_and_markdown(heapscope, profile, tmp_path):
    heapscope("check", profile, "--max-peak", "1", "--max-growth", "0", "--name", SYMBOLS[1][0],
              "--junit", "out.xml", "--markdown", "out.md", status=1)
    assert_harmless((tmp_path / "out.xml").read_bytes())
    suite = ElementTree.parse(tmp_path / "out.xml").getroot()
    assert len(list(suite.iter("failure"))) == 2 and not list(suite.iter("b"))
    assert "</script>" in "".join(suite.itertext())

    assert_harmless((tmp_path / "out.md").read_bytes())
    page = consumers.quietly(tmp_path, "cmark-gfm", "--unsafe", "-e", "table", "out.md")
    body = ElementTree.fromstring(f"<body>{page}</body>")
    assert not {"b", "i", "a", "script"} & {element.tag for element in body.iter()}
    assert "</script>" in "".join(body.itertext())
    assert "title" not in [heading.text for heading in body.iter("h1")]
