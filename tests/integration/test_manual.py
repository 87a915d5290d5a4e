"""The README and the manual: their commands, links and options. See docs/developing.md."""

import os
import re
import sys
from pathlib import Path

import pytest
from harness import BUILD, HEAPSCOPE, SOURCE, TOOL_FOLDER, configured
from system_programs import LOCAL_MPI, installed, write_local_mpirun

README = SOURCE / "README.md"
PAGES = [README, *sorted((SOURCE / "docs").glob("*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NEEDS = {"servers.md": ["redis-server"], "recording.md": ["mpirun", "gfortran"]}

# What the README's example leaves to its reader.
SIMULATION = """#include <stdlib.h>
static void* set_up(void) { return malloc(1000000); }
static void* advance(void) { return malloc(24); }
"""


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text()) if kind == language]


def prose(page):
    return FENCED.sub("", page.read_text())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the project, as a path and an anchor."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        name, _, anchor = target.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


def first_example():
    """The README's commands that build and profile sim.c."""
    return next(text for text in blocks(README, "sh") if "sim.c" in text).splitlines()


def session(page):
    """Each command of the page's console blocks, and the output shown for it."""
    for block in blocks(page, "console"):
        for entry in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
            yield entry.split("\n", 1)


def is_as_shown(output, shown):
    def level(text):
        return re.sub(r"(pid |\.h:)\d+", r"\1N", text.strip())

    pattern = ".*".join(re.escape(part.strip()) for part in level(shown).split("..."))
    return re.fullmatch(pattern, level(output), re.DOTALL)


@pytest.fixture
def as_if_installed(tmp_path):
    """The environment in which the build folder stands in for an installation."""
    library = BUILD / "lib/.libs"
    (tmp_path / "heapscope.pc").write_text(
        f"fortran_module={SOURCE}/heapscope/client/heapscope.f90\n"
        f"Name: heapscope\nDescription: -\nVersion: 0\nLibs: -L{library} -lheapscope\n"
    )
    # The first python3 on the path may be a script that starts many processes.
    commands = tmp_path / "bin"
    commands.mkdir()
    (commands / "python3").symlink_to(Path(sys.executable).resolve())
    valgrind = Path(configured("VALGRIND"))
    return {
        "PATH": f"{HEAPSCOPE.parent}:{commands}:{valgrind.parent}:{os.environ['PATH']}",
        "CPATH": f"{SOURCE}/include:{configured('VALGRIND_INCLUDEDIR')}",
        "LD_LIBRARY_PATH": library,
        "PKG_CONFIG_PATH": tmp_path,
        "VALGRIND_LIB": TOOL_FOLDER,
        **LOCAL_MPI,
    }


@pytest.fixture
def shell(run, tmp_path, as_if_installed):
    """shell([command, ...]) types them into one shell, checks each status, gives the outputs."""
    (tmp_path / "examples").symlink_to(SOURCE / "examples")
    (tmp_path / "sim.c").write_text(SIMULATION + blocks(README, "c")[0])

    def type_in(commands):
        script = ""
        for command in commands:
            status = re.search(r"#.* exits with (\d)", command)
            script += f"{command}\n[ $? = {status[1] if status else 0} ] || exit 99; printf '\\0'\n"
        # Files, because a server that is left behind would hold a pipe open.
        with open(tmp_path / "out", "w+") as out, open(tmp_path / "err", "w+") as err:
            run(["bash", "-c", script], None, env=as_if_installed, stdout=out, stderr=err)
        *outputs, rest = (tmp_path / "out").read_text().split("\0")
        errors = (tmp_path / "err").read_text()
        assert len(outputs) == len(commands), f"$ {commands[len(outputs)]}\n{rest}\n{errors}"
        return outputs

    return type_in


@pytest.fixture
def sim(shell):
    """Builds ./sim from the README's example."""
    shell(first_example()[:1])


def test_the_first_example_finds_the_growing_line(shell):
    *_, report, check = shell([*first_example(), "heapscope check --max-growth 0  # exits with 1"])
    assert "1. advance (sim.c:3)" in report
    assert "24 B a step is over the budget" in check


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console")], ids=lambda page: page.name
)
def test_sessions_print_what_they_show(page, shell, sim, tmp_path):
    for name in NEEDS.get(page.name, []):
        installed(name)
        if name == "mpirun":
            write_local_mpirun(tmp_path / "bin")
    for language, name in ("fortran", "sim.f90"), ("python", "sim.py"):
        for source in blocks(page, language):
            (tmp_path / name).write_text(source)

    commands, shown_outputs = zip(*session(page))
    for command, shown, output in zip(commands, shown_outputs, shell(commands)):
        assert not shown or is_as_shown(output, shown), f"$ {command}\n{output}"


def test_the_counterparts_of_other_profilers_commands_work(shell, sim):
    page = prose(SOURCE / "docs/other-profilers.md")
    commands = dict.fromkeys(re.findall(r"`(heapscope (?!attach|ctl|diff OLD)[^`]*)`", page))
    recording = [command for command in commands if command.startswith("heapscope run")]
    reading = [command for command in commands if command not in recording]
    if not (TOOL_FOLDER / "libheapscope-native.so").exists():
        recording = [command for command in recording if "--native" not in command]
    assert recording and reading
    shell([*recording, "heapscope run ./sim", *reading])


def test_the_scripts_that_it_names_exist():
    names = {name for page in PAGES for name in re.findall(r"scripts/[\w.-]+", page.read_text())}
    assert "scripts/demo" in names
    assert [name for name in names if not (SOURCE / name).exists()] == []


def test_links_lead_somewhere():
    broken = [
        f"{page.name}: {path}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page():
    assert set(PAGES) - {path for path, _ in links(README)} == {README}


def test_every_option_is_in_the_manual(heapscope):
    def options(text):
        """Without the long forms of short options, as in "-o,--output"."""
        return set(re.findall(r"(?<!,)--[a-z][a-z-]+", text))

    commands = re.findall(r"^  ([a-z]+)  ", heapscope("--help").stdout, re.MULTILINE)
    assert "run" in commands
    offered = options("".join(heapscope(command, "--help").stdout for command in commands))
    assert offered - options("".join(page.read_text() for page in PAGES)) == set()
