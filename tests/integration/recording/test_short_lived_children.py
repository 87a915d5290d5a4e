"""A child that soon ends costs little, and one that lives on loses nothing."""

from pathlib import Path

import massif_reader
import pytest

SUM = "(inherited, stacks not kept)"


@pytest.fixture
def child_that(record, program):
    def profile_of_child(scenario, *options):
        profiles = record("--trace-children=no", *options, program("forking_parent"),
                          scenario).profiles
        return profiles[1]

    return profile_of_child


def massif_path(profile):
    return Path(profile.keys["massif_file"])


def holders(state):
    return {site.stack[0].function: counters["bytes"] for site, counters in state.sites.items()}


def trees(file):
    return [snapshot.kind for snapshot in file.snapshots if snapshot.tree]


def test_child_that_only_calls_exec_costs_little(child_that):
    child = child_that("only_execs")
    assert child.path.stat().st_size + massif_path(child).stat().st_size < 2000
    assert child.end == "exec"
    for state in child.states:
        assert holders(state) == {SUM: 15240}
        assert state.total("blocks", inherited=True) == 1025


@pytest.mark.parametrize("scenario, kept_trees", [("exits", ["peak"]), ("execs", [])])
def test_short_lived_child_keeps_its_totals_and_own_stacks(child_that, heapscope, tmp_path,
                                                           scenario, kept_trees):
    child = child_that(scenario)
    assert [s.total(inherited=True) for s in (child.states[0], child.final)] == [15240, 10240]
    assert child.peak.by_function() == {"branch": 640}
    assert SUM in heapscope("top", "--inherited", child.path).stdout
    abridged = massif_reader.read(massif_path(child))
    assert (len(abridged.snapshots), trees(abridged)) == (10, kept_trees)
    assert max(snapshot.heap for snapshot in abridged.snapshots) == 640
    heapscope("export", "--format", "massif", "-o", "whole", child.path)
    assert len(trees(massif_reader.read(tmp_path / "whole"))) > 1


@pytest.mark.parametrize("option", ["--detailed-freq=10", "--max-snapshots=100",
                                    "--profile-file=none"])
def test_massif_file_is_whole_on_request(record, program, tmp_path, option):
    record(option, "--massif-out-file=out", program("forking_parent"), "exits")
    (path,) = tmp_path.glob("out.*")
    assert len(trees(massif_reader.read(path))) > 1


def test_child_that_is_killed_early_leaves_its_total(child_that):
    child = child_that("is_killed")
    assert (child.end, holders(child.states[0])) == (None, {SUM: 15240})


@pytest.mark.parametrize("scenario", ["takes_snapshot", "lives_on"])
def test_worker_shows_whose_blocks_it_holds_and_frees(child_that, scenario):
    child = child_that(scenario)
    assert child.end is None
    assert child.states[0].by_function(inherited=True) == {"fill_cache": 5000, "branch": 10240}
    assert child.final.by_function(inherited=True) == {"branch": 10240}
    assert child.final.by_function() == {"branch": 640}
