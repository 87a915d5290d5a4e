"""Triggers in a process that is running: its code is patched under its threads, and put back."""

import random
import re
from collections import Counter
from pathlib import Path
from subprocess import PIPE

import harness
import profile_reader
import pytest
from attaching import needs_attach, status_of

pytestmark = [needs_attach,
              pytest.mark.skipif(not harness.built_with("NATIVE_TRIGGERS"), reason="needs Zydis")]

FILES = ("--massif-out-file=none", "--profile-file=attached.hsp")
SHAPES = re.findall(r"CHECK\((shape_\w+)", (harness.PROGRAMS / "entry_shapes.c").read_text())


def ask(process, line=""):
    process.stdin.write(line + "\n")
    process.stdin.flush()
    return process.stdout.readline().strip()


def code_of(pid):
    """Each mapping of code from the program's and the loader's files, with its bytes."""
    lines = Path(f"/proc/{pid}/maps").read_text().splitlines()
    code = {}
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        for line in lines:
            if re.search(r" r.xp .*/(programs/|ld-linux)", line):
                begin, end = (int(number, 16) for number in line.split()[0].split("-"))
                memory.seek(begin)
                code[line] = memory.read(end - begin)
    assert len(code) == 2
    return code


def trampoline_bytes(pid):
    ranges = re.findall(r"^(\w+)-(\w+) r.xp 0+ 00:00 0 *$", Path(f"/proc/{pid}/maps").read_text(),
                        re.MULTILINE)
    return sum(int(end, 16) - int(begin, 16) for begin, end in ranges)


@pytest.fixture
def start(background):
    def start_and_wait(*command):
        process = background(command, stdin=PIPE, stdout=PIPE, stderr=PIPE)
        assert ask(process)
        return process

    return start_and_wait


@pytest.fixture
def detach(heapscope, tmp_path):
    """Gives the count of snapshots by their name."""

    def count(process):
        heapscope("ctl", process.pid, "detach")
        profile = profile_reader.read(tmp_path / "attached.hsp")
        profile.path.unlink()
        return Counter(state.name for state in profile.requested)

    return count


@pytest.mark.parametrize("flags", [("-pie", "-fPIE"), ("-no-pie",)])
def test_each_shape_fires_once_a_call_or_is_refused(start, program, heapscope, detach, flags):
    process = start(program("entry_shapes", *flags))
    before = code_of(process.pid)
    result = heapscope("attach", process.pid, *FILES, *(f"--snapshot-at={x}" for x in SHAPES))
    refused = set(re.findall(r"will not fire at (\w+)", result.stderr))
    assert ask(process) == "right" and code_of(process.pid) != before
    assert detach(process) == dict.fromkeys(set(SHAPES) - refused, 3)
    # Those with an instruction of five bytes, or with padding, need no luck.
    assert not refused & {"shape_relative_load", "shape_call", "shape_flags", "shape_tiny",
                          "shape_red_zone", "shape_loop_behind_mark", "shape_cold_loop"}
    assert ask(process) == "right" and code_of(process.pid) == before


def test_a_missing_name_is_warned_of_at_once(start, program, heapscope, detach):
    process = start(program("entry_shapes"))
    warning = heapscope("attach", process.pid, *FILES, "--stop-at=nieghbour").stderr
    assert "matches nothing that the process has loaded" in warning
    assert "nearest names: neighbour" in warning
    assert detach(process) == {}


def test_a_trigger_waits_for_its_library(start, program, plugins, heapscope, detach):
    process = start(program("through_triggers", "-O2", "-pthread"), "plugins_by_input")
    heapscope("attach", process.pid, *FILES, "--snapshot-at=plugin_alpha")
    for name in ("plugin_alpha", "plugin_gamma", "plugin_alpha"):
        assert ask(process, str(plugins[name])) == "done"
    assert detach(process) == {"plugin_alpha": 2}
    assert ask(process, str(plugins["plugin_alpha"])) == "done"


def test_cycles_on_functions_that_threads_keep_calling(start, program, heapscope, detach):
    process = start(program("through_triggers", "-O2", "-pthread"), "hot_threads")
    before = code_of(process.pid)
    functions = ["step", "step_of_nothing", "step_of_sum", "step_by_call"]
    chance = random.Random(1)
    sizes = []
    for cycle in range(60):
        named = chance.sample(functions, chance.randint(1, len(functions)))
        result = heapscope("attach", process.pid, *FILES, "--snapshot-at=step_of_answer",
                           *(f"--start-at={name}" for name in named))
        assert "nothing that" not in result.stderr and ask(process) == "running"
        assert detach(process) == {"step_of_answer": 1}
        sizes.append((trampoline_bytes(process.pid), int(status_of(process.pid)["VmData"][:-3])))
    assert ask(process) == "running" and code_of(process.pid) == before
    assert sizes[-1][0] == sizes[19][0] > 0 and sizes[-1][1] - sizes[19][1] < 2048
    assert process.communicate() == ("", "") and process.returncode == 0
