"""The benchmarks still run, and their verdicts follow their figures. No timing is asserted."""

import re
import shutil
import sys

import harness


def bench(run, options, source=harness.SOURCE):
    return run(
        [sys.executable, "-B", source / "tests/bench/bench.py"]
        + ["--build", harness.BUILD, "--valgrind", harness.configured("VALGRIND")]
        + f"--repeats 1 {options}".split(),
        status=None,
    )


def test_bench_takes_former_names_and_prints_tables_and_verdicts(run):
    result = bench(run, "--workloads growing-buffer --profilers native Massif heapscope")
    assert "| Workload | bare, s | Massif | tool |" in result.stdout, result.stderr
    verdicts = [line for line in result.stdout.splitlines() if " against Massif | at " in line]
    assert len(verdicts) == 2
    assert result.returncode == any("missed" in line for line in verdicts)


def test_the_manual_gets_the_figures_without_the_verdicts(run, tmp_path):
    source = tmp_path / "source"
    for folder in ("tests/bench", "docs"):
        shutil.copytree(harness.SOURCE / folder, source / folder, copy_function=shutil.copyfile)
    result = bench(run, "--workloads true --update-docs", source)
    figures, verdicts = result.stdout.split("\n### Targets\n")
    assert "| true | speed of tool against Massif | at least " in verdicts
    assert "| Workload | tool, s | Massif |" in figures
    page = (source / "docs/performance.md").read_text()
    assert f"<!-- begin results -->\n{figures}<!-- end results -->\n" in page


def test_synchronisations_are_the_sums_of_the_changes(monkeypatch):
    monkeypatch.syspath_prepend(harness.SOURCE / "tests/bench")
    from synchronisations import Synchronisations, count_synchronisations

    dump = """\
@40 strings
  0: "merges=+100"
@60 state automatic recording name=0
  gauges time=+5 merges=+2
  site 0 live_blocks=+3 allocated_blocks=+3
  site 1 allocated_blocks=+4
@90 state checkpoint recording name=0
  gauges merges=+1
  site 0 live_blocks=-3 allocated_blocks=+10
"""
    assert count_synchronisations(dump) == Synchronisations(17, merges=3, share_renewals=0)


def test_the_verdict_is_seldom_wrong_in_the_accuracy_benchmark(run):
    result = run([sys.executable, "-B", harness.SOURCE / "tests/bench/growth_accuracy.py",
                  "--runs", "60", *([] if harness.built_with("NATIVE") else ["--valgrind"])],
                 env={"PYTHONPATH": harness.SOURCE / "tests/integration",
                      "HEAPSCOPE_BUILD": harness.BUILD})
    [totals] = re.findall(r"^\| all .*", result.stdout, re.MULTILINE)
    false_alarms, undecided, misses = map(int, re.findall(r"(\d+) of 30", totals))
    assert false_alarms == 0 and undecided <= 2 and misses <= 2
