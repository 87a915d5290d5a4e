"""A build with --without-linux records and reads the heap, and says what it lacks."""

import harness
import pytest

pytestmark = pytest.mark.skipif(harness.built_with("LINUX"), reason="built with Linux's features")


def test_the_command_imports_nothing_of_linux(run):
    symbols = run(["nm", "-D", "--undefined-only", "--format=just-symbols", harness.HEAPSCOPE])
    imported = {name.partition("@")[0] for name in symbols.stdout.split()}
    assert "fork" in imported
    assert not imported & {"ptrace", "prctl", "memfd_create", "process_vm_readv",
                           "dlopen", "sched_getaffinity", "program_invocation_name"}
    assert not list(harness.TOOL_FOLDER.glob("libheapscope-*"))


def test_the_founding_case_works_without_proc(heapscope, ask, run):
    example = harness.SOURCE / "examples/creep.cpp"
    run(["g++", "-g", "-O2", *harness.include_flags(), example, "-o", "creep"])
    heapscope("run", "--record-from-start=no", "--inspect=yes", "./creep", 10)
    growth = ask("growth")
    assert [(cause["function"], cause["bytes_per_step"]) for cause in growth["causes"]] == [
        ("record_residual", 32)]
    assert (growth["causes"][0]["held_by"], growth["resident"]["verdict"]) == (None, None)
    assert "/proc" in harness.words(heapscope("report"))


def test_a_budget_for_the_resident_size_does_not_pass(heapscope, program):
    heapscope("run", program("founding_case"))
    heapscope("check", "--max-heap", "1G")
    heapscope("check", "--max-resident", "1G", status=2)


@pytest.mark.parametrize("words", ["ctl 1 stats", "watch", "attach 1", "run --native true"])
def test_what_is_left_out_is_refused_by_name(heapscope, words):
    message = " ".join(heapscope(*words.split(), status=2).stderr.split())
    assert "this heapscope was built without" in message and "--without-linux" in message
