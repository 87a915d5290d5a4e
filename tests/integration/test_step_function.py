"""In a run without steps, `growth` suggests a function for --snapshot-at."""

import shlex

import pytest
from harness import SOURCE
from hosts import needs_triggers
from profile_writer import AUTOMATIC, Frame, Location, ProfileWriter

MAIN = "main sim.c:50"


@pytest.fixture
def suggest(ask, tmp_path):
    """Takes stacks, each with its allocations in each of 40 steps."""

    def suggestion(*stacks, set_up=()):
        writer = ProfileWriter()
        sites = [(writer.site(*frames), count) for count, *frames in stacks]
        early = [writer.site(*frames) for frames in set_up]
        for step in range(-40 if early else 0, 40):
            for site, count in sites if step >= 0 else [(site, 1) for site in early]:
                writer.allocate(site, 8 * count, count)
            writer.snapshot(kind=AUTOMATIC)
        writer.save(tmp_path / "sim.hsp")
        return ask("growth")["suggested_snapshot_at"]

    return suggestion


def test_it_is_neither_a_shared_helper_nor_what_holds_the_loop(suggest):
    assert suggest((300, "copy sim.c:2", "visit sim.c:10", "run sim.c:30", MAIN),
                   (1, "copy sim.c:2", "log_step sim.c:20", "run sim.c:31", MAIN),
                   (1, "run sim.c:32", MAIN),
                   set_up=[("parse sim.c:5", "main sim.c:40")]) == "log_step"


def test_an_inlined_function_has_no_entry(suggest):
    inlined = (Location("push", "sim.c", 3), Location("advance", "sim.c", 9))
    assert suggest((1, Frame(inlined), MAIN)) == "advance"
    assert suggest((1, Frame((inlined[0], Location("main", "sim.c", 50))))) is None


def test_a_part_that_the_compiler_split_off_is_passed_over(suggest):
    assert suggest((1, "grow.part.0 sim.c:3", "advance sim.c:9", MAIN)) == "advance"


def test_too_many_steps_are_not_suggested(suggest):
    assert suggest((10_000, "visit sim.c:3", MAIN)) is None


def test_an_overload_is_named_in_full(suggest):
    assert suggest((1, "Mesh::refine(int) sim.c:3", MAIN)) == "Mesh::refine"
    assert suggest((1, "Mesh::refine(int) sim.c:3", MAIN),
                   (50, "Mesh::refine(Cell&) sim.c:8", "main sim.c:51")) == "Mesh::refine(int)"


def test_the_option_can_be_pasted_into_a_shell(suggest, heapscope, run):
    name = "it's $(very) " + "long" * 40
    assert suggest((1, f"{name} sim.c:3", MAIN)) is not None
    option = heapscope("growth").stdout.splitlines()[-1]
    assert run(["sh", "-c", f"printf %s {option}"]).stdout == f"--snapshot-at={name}"
    assert suggest((1, "clear\x1b[2J sim.c:3", MAIN)) is None


@needs_triggers
def test_following_it_gives_the_creep_of_the_example(heapscope, ask, run, tmp_path, host):
    lines = (SOURCE / "examples/creep.cpp").read_text().splitlines(keepends=True)
    (tmp_path / "creep.cpp").write_text("".join(
        line.replace("double diffuse(", "[[gnu::noinline]] double diffuse(")
        for line in lines if "valgrind" not in line.lower()))
    run(["g++", "-g", "-O2", "creep.cpp", "-o", "creep"])
    heapscope("run", "./creep")
    (option,) = shlex.split(heapscope("growth").stdout.splitlines()[-1])
    assert option == "--snapshot-at=Plate::diffuse"

    heapscope("run", *host, option, "./creep")
    answer = ask("growth")
    assert (answer["steps"], answer["bytes_per_step"]) == (30, 32)
    assert answer["suggested_snapshot_at"] is None
