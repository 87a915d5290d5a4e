"""The benchmark still runs, and its verdicts follow its figures. No timing is asserted."""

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
