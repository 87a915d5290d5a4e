"""`heapscope growth` on real programs."""

import json
import re

import pytest
from hosts import needs_triggers

from harness import PROGRAMS, words
from system_programs import LONE_MPI

# The size of LAMMPS's ComputeTemp in Debian 12 and 13.
COMPUTE_BYTES = (568, 576)


@pytest.fixture
def growth_of(heapscope):
    def analyse(*arguments, **options):
        heapscope("run", "--heapscope-out-file=none", *arguments, **options)
        return json.loads(heapscope("growth", "--json").stdout)

    return analyse


@pytest.mark.parametrize("shape, steps, function, pattern, rate", [
    ("creep", 5, "creep", "linear", 4),
    ("creep_in_noise", 20, "creep", "linear", 4),
    ("doubling", 100, "doubling", "doubling", 8),
    ("extend_older", 10, "extend_older", "linear", 8),
    ("every_tenth", 30, "every_tenth", "periodic", 5),
    ("zero_bytes", 10, "zero_bytes", "linear", 0),
    ("late", 40, "late", "late", 24),
    ("many_stacks", 30, "descend", "linear", 16),
    ("another_size", 20, "another_size", "linear", 48),
    ("another_rate", 20, "another_rate", "linear", 64),
])
def test_growing_shapes(growth_of, program, shape, steps, function, pattern, rate):
    result = growth_of("--record-from-start=no", program("growth_shapes"), shape, steps)
    assert (result["verdict"], result["steps"], result["growing_sites"]) == ("growing", steps, 1)
    first = result["sites"][0]
    assert (first["function"], first["pattern"]) == (function, pattern)
    assert first["bytes_per_step"] == result["bytes_per_step"] == rate


@pytest.mark.parametrize("shape, pattern", [
    ("warm_up", "warm-up"), ("jump", "jump"), ("last_buffer", "jump"), ("sawtooth", "sawtooth"),
    ("noise", "noise"), ("transfer", "transfer"), ("replacement", "replacement"),
])
def test_steady_shapes(growth_of, program, shape, pattern):
    result = growth_of("--record-from-start=no", program("growth_shapes"), shape, 30)
    assert (result["verdict"], result["bytes_per_step"]) == ("steady", 0)
    assert result["sites"][0]["pattern"] == pattern


@pytest.fixture
def population(heapscope, program, host, ask):
    """population("cache", 100, "--limit", "1G") records after filling, and gives the JSON."""

    def analyse(kind, steps, *options, seed=1):
        heapscope("run", *host, "--heapscope-out-file=none", "--record-from-start=no",
                  program("growth_populations"), kind, steps, seed)
        return ask("growth", *options)

    return analyse


@pytest.mark.parametrize("kind, steps", [
    ("cache", 100), ("regrid", 40), ("mortals", 100), ("long_tail", 60),
])
def test_a_full_structure_is_steady_and_reaches_no_limit(population, kind, steps):
    for seed in (1, 2, 3):
        result = population(kind, steps, "--limit", "1G", seed=seed)
        assert (result["verdict"], result["limit_step"]) == ("steady", None)


def test_ages_show_a_leak_that_the_level_hides(population, heapscope):
    [cause] = population("survivors", 100)["causes"]
    assert (cause["function"], cause["pattern"]) == ("population", "rising-floor")
    assert cause["bytes_per_step"] == pytest.approx(32, rel=0.1)
    ages = cause["ages"]
    assert ages["exact"] and ages["old_blocks"] == ages["born_within"] / 2
    assert ages["usual_life"] == pytest.approx(8, abs=0.5)
    assert re.search(r"\d+ blocks from the first \d+ steps are still alive; the others live about "
                     "8 steps", " ".join(heapscope("growth").stdout.split()))


def test_the_last_step_counts_up_to_the_stop(population):
    two = population("checkpoints", 20, "--limit", "1G")
    assert (two["verdict"], two["heap_bytes"], two["limit_step"]) == ("undecided", 2 << 20, None)
    three = population("checkpoints", 30)
    assert (three["verdict"], three["bytes_per_step"]) == ("growing", (1 << 20) / 10)


def test_a_limit_allows_for_growth_that_speeds_up(population, heapscope):
    result = population("history_copies", 40, "--limit", "1G")
    first_step_over = next(step for step in range(10_000) if 500 * step * (step + 1) >= 1 << 30)
    assert (result["speeds_up"], result["limit_step"]) == (True, first_step_over)
    assert "speeds up" in " ".join(heapscope("growth", "--limit", "1G").stdout.split())


@pytest.mark.parametrize("options, rate", [(["--snapshot-at=Solver::advance"], 8), ([], None)])
def test_push_back_is_charged_to_its_caller(growth_of, program, options, rate):
    solver = program("growth_history", "-O2")
    result = growth_of(*options, solver, 3000)
    assert (result["verdict"], result["bytes_per_step"]) == ("growing", rate)
    source = (PROGRAMS / "growth_history.cpp").read_text().splitlines()
    assert "residuals.push_back" in source[result["sites"][0]["line"] - 1]
    assert growth_of(*options, solver, 3000, "--bounded")["verdict"] == "steady"


@pytest.mark.parametrize("arguments, verdict", [([], "growing"), (["--bounded"], "steady")])
def test_a_file_from_massif_itself(valgrind, heapscope, program, arguments, verdict):
    valgrind("--detailed-freq=1", program("growth_history", "-O2"), 3000, *arguments, tool="massif")
    assert json.loads(heapscope("growth", "--json").stdout)["verdict"] == verdict


@pytest.mark.needs("lmp")
@needs_triggers
@pytest.mark.parametrize("leak", [0, 1])
def test_lammps(growth_of, host, tmp_path, leak):
    alone = {**LONE_MPI, "TMPDIR": tmp_path}
    result = growth_of(*host, "--start-at=LAMMPS_NS::Verlet::run",
                       "--snapshot-at=LAMMPS_NS::FixNVE::initial_integrate",
                       "lmp", "-in", PROGRAMS / "melt.lmp", "-var", "leak", leak, "-log", "none",
                       env=alone)
    assert (result["verdict"], result["steps"]) == ("growing" if leak else "steady", 40)
    if leak:
        first = result["sites"][0]
        assert any("add_compute" in (frame["function"] or "") for frame in first["stack"])
        assert (first["blocks_per_step"], first["exact_rate"]) == (1, True)
        assert first["bytes_per_step"] == first["bytes"] / first["blocks"] in COMPUTE_BYTES


@pytest.mark.needs("lmp")
def test_lammps_gets_steps_from_the_suggested_function(growth_of, tmp_path):
    command = ("lmp", "-in", PROGRAMS / "melt.lmp", "-var", "leak", 1, "-log", "none")
    alone = {**LONE_MPI, "TMPDIR": tmp_path}
    function = growth_of(*command, env=alone)["suggested_snapshot_at"]
    result = growth_of(f"--snapshot-at={function}", *command, env=alone)
    assert 39 <= result["steps"] <= 41
    assert result["sites"][0]["bytes_per_step"] in COMPUTE_BYTES


@pytest.mark.needs("lmp")
@needs_triggers
def test_lammps_computes_are_held_through_modify(growth_of, host, tmp_path):
    result = growth_of(*host, "--inspect=yes", "--start-at=LAMMPS_NS::Verlet::run",
                       "--snapshot-at=LAMMPS_NS::FixNVE::initial_integrate",
                       "lmp", "-in", PROGRAMS / "melt.lmp", "-var", "leak", 1, "-log", "none",
                       env={**LONE_MPI, "TMPDIR": tmp_path})
    for cause in result["causes"]:
        assert "LAMMPS_NS::Modify" in [link["class"] for link in cause["held_by"]["path"]]
    assert result["causes"]


def test_without_steps_the_hint_for_holders_names_timed_snapshots(heapscope, program):
    heapscope("run", "--inspect=yes", "--time-unit=B", program("holders", "-pthread", "-std=c++20"),
              "creep_without_steps")
    assert "run with --inspect=yes --snapshot-every=1s" in words(heapscope("growth"))
