"""`check --max-heap` and `--baseline-of`: the peak of all blocks, recorded or not."""

import json
import re

import pytest

from harness import SOURCE

MESH = 5_000_000


@pytest.fixture
def record(heapscope, program, host, tmp_path):
    def run_scenario(*arguments, folder="new", wrapper=()):
        (tmp_path / folder).mkdir()
        heapscope("run", *host, "--record-from-start=no", f"--heapscope-out-file={folder}/out.%p",
                  *wrapper, program("whole_heap"), *arguments)

    return run_scenario


@pytest.fixture
def budgets(heapscope):
    def run_check(*arguments, status=0):
        return json.loads(heapscope("check", "--json", *arguments, status=status).stdout)["budgets"]

    return run_check


@pytest.mark.parametrize("scenario, peak", [
    ("during", MESH + 1000), ("before", MESH + 2_000_000), ("small", MESH + 100_000),
    ("after", MESH + 3_000_000), ("never", MESH)])
def test_the_peak_is_exact_wherever_it_lies(record, budgets, scenario, peak):
    record(scenario)
    assert budgets("new", "--max-heap", peak)[0]["measured_bytes"] == peak
    budgets("new", "--max-heap", peak - 1, status=1)


def test_the_recorded_peak_says_what_lay_outside_it(record, budgets):
    record("during")
    [budget] = budgets("new", "--max-peak", 1000)
    assert (budget["measured_bytes"], budget["outside_bytes"]) == (1000, MESH)
    assert "4.77 MiB more lay outside it" in budget["message"]


def test_the_graph_reaches_a_peak_that_lies_between_two_states(record, heapscope):
    record("after")
    text = heapscope("check", "new", "--max-heap", "1M", "--max-growth", 0, status=1).stdout
    assert re.search(r"^ 7.63 MiB \| +:", text, re.MULTILINE) and ": unrecorded" in text


def test_a_child_starts_from_what_it_inherits(record, budgets):
    record("fork")
    peaks = [budget["measured_bytes"] for budget in budgets("new", "--max-heap", "1G")]
    assert peaks == [MESH + 9_000_000, MESH + 700 + 4_000_000]


def test_a_process_that_never_records_is_held_to_it(record, budgets, program):
    record("during", 10, wrapper=("sh", "-c", f'{program("whole_heap")} never; "$@"', "sh"))
    results = budgets("new", "--max-heap", "1M", status=1)
    assert [each["measured_bytes"] for each in results if each["result"] == "failed"] == [MESH]


def test_ignored_stacks_are_left_out(record, budgets):
    record("cache")
    [budget] = budgets("new", "--max-heap", MESH + 200_000, "--ignore", "fill_cache")
    assert (budget["measured_bytes"], budget["ignored_bytes"]) == (MESH + 1000, 3_000_000)
    budgets("new", "--max-heap", MESH, "--ignore", "fill_cache", status=1)


def test_ignoring_does_not_hide_a_peak_between_two_states(record, budgets):
    record("after")
    budgets("new", "--max-heap", MESH + 2_000_000, "--ignore", "hold_briefly", status=1)


def test_a_baseline_of_the_whole_heap_sees_the_set_up(record, budgets):
    record("during", MESH, folder="old")
    record("during", 2 * MESH)
    budgets("new", "--baseline", "old")
    [budget] = budgets("new", "--baseline", "old", "--baseline-of", "heap", status=1)
    assert (budget["baseline_bytes"], budget["measured_bytes"]) == (MESH + 1000, 2 * MESH + 1000)
    budgets("new", "--baseline", "old", "--baseline-of", "heap", "--tolerance", "100%")


@pytest.mark.parametrize("name", ["version1.hsp", "version1.massif"])
def test_a_file_without_that_peak_cannot_pass(heapscope, program, name):
    old = SOURCE / "tests/fixtures" / name
    assert "cannot tell the whole" in heapscope("check", old, "--max-heap", "1T", status=2).stderr
    heapscope("check", old, "--max-heap", 1, status=1)
    heapscope("run", program("whole_heap"), "during", 1)
    result = heapscope("check", "--baseline", old, "--baseline-of", "heap", status=2)
    assert "the baseline cannot tell the whole" in result.stderr
