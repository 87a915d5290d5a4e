"""The benchmarks still run, and their verdicts follow their figures. No timing is asserted."""

import re
import sys

import harness


def test_bench_prints_tables_and_verdicts(run):
    result = run(
        [sys.executable, "-B", harness.SOURCE / "tests/bench/bench.py"]
        + ["--build", harness.BUILD, "--valgrind", harness.configured("VALGRIND")]
        + "--workloads threads --profilers native Massif heapscope --repeats 1".split(),
        status=None,
    )
    assert "| Workload | native, s | Massif | heapscope |" in result.stdout, result.stderr
    verdicts = [line for line in result.stdout.splitlines() if " against Massif | at " in line]
    assert len(verdicts) == 2
    assert result.returncode == any("missed" in line for line in verdicts)


def test_the_verdict_is_seldom_wrong_in_the_accuracy_benchmark(run):
    result = run([sys.executable, "-B", harness.SOURCE / "tests/bench/growth_accuracy.py",
                  "--runs", "60", *([] if harness.has_native_mode() else ["--valgrind"])],
                 env={"PYTHONPATH": harness.SOURCE / "tests/integration",
                      "HEAPSCOPE_BUILD": harness.BUILD})
    [totals] = re.findall(r"^\| all .*", result.stdout, re.MULTILINE)
    false_alarms, undecided, misses = map(int, re.findall(r"(\d+) of 30", totals))
    assert false_alarms == 0 and undecided <= 2 and misses <= 2
