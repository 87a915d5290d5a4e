"""Programs that were built for an earlier release still work, and its profiles still open."""

import harness
import pytest

RELEASE = harness.SOURCE / "tests/fixtures/release-1.0.0"
PROFILES = [RELEASE / "tool.hsp", RELEASE / "native.hsp"]


def assert_creeps(growth):
    """The example keeps one list node more in each of its 30 steps."""
    assert (growth["verdict"], growth["steps"], growth["bytes_per_step"]) == ("growing", 30, 32)
    assert [(cause["function"], cause["line"]) for cause in growth["causes"]] == [
        ("record_residual", 68)]


@pytest.mark.parametrize("flags", [(), ("-fno-pie", "-no-pie")], ids=["pie", "no-pie"])
def test_its_example_with_its_header(run, heapscope, ask, host, flags):
    built = run(["g++", "-g", "-O2", "-H", *flags, f"-I{RELEASE}", "-isystem",
                 harness.configured("VALGRIND_INCLUDEDIR"), RELEASE / "creep.cpp", "-o", "creep"])
    assert f"{RELEASE}/valgrind/heapscope.h" in built.stderr
    bare = run(["./creep"]).stdout
    assert heapscope("run", *host, "--record-from-start=no", "./creep").stdout == bare
    assert_creeps(ask("growth"))
    heapscope("check", "--max-growth", "0", status=1)


@pytest.mark.parametrize("profile", PROFILES, ids=lambda path: path.stem)
def test_its_profiles(heapscope, ask, profile):
    assert_creeps(ask("growth", profile))
    # The peak is in the last step: the nodes, a cache of three beams, and the scratch vector.
    (process,) = ask("report", profile)["processes"]
    assert (process["complete"], process["peak_bytes"]) == (True, 29 * 32 + 3 * 192 + 8000)
    for command in (["report"], ["top"], ["dump"], ["export", "--format", "folded"]):
        result = heapscope(*command, profile)
        assert ("record_residual" in result.stdout, result.stderr) == (True, "")
