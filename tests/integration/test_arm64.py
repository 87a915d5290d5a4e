"""What differs on arm64, and what only an emulator can show."""

import harness
import pytest
from hosts import native_only

pytestmark = pytest.mark.skipif(harness.machine() != "aarch64", reason="not built for arm64")
needs_emulator = pytest.mark.skipif(not harness.is_emulated(), reason="needs qemu-user")


@pytest.mark.parametrize("words", ["attach 1", "run --native --snapshot-at=step true"])
def test_what_needs_amd64_is_refused_by_name(heapscope, words):
    assert "amd64" in heapscope(*words.split(), status=2).stderr


@native_only
def test_a_library_in_another_namespace_gets_a_warning(heapscope, program, host):
    assert "dlmopen" in heapscope("run", *host, program("handle_lookups"), "second").stderr


@needs_emulator
@native_only  # Valgrind itself rejects the pages that the emulator pretends to have.
@pytest.mark.parametrize("page_bytes", [16 << 10, 64 << 10])
def test_larger_pages(heapscope, ask, program, host, page_bytes):
    heapscope("run", *host, "--record-from-start=no", program("large_pages"), page_bytes,
              env={"QEMU_PAGESIZE": page_bytes})
    assert [cause["bytes_per_step"] for cause in ask("growth")["causes"]] == [100]


@needs_emulator
@native_only
def test_says_that_an_emulator_hides_threads(heapscope, program, host):
    built = program("holders", "-pthread", "-std=c++20")
    messages = heapscope("run", *host, built, "on_dead_stacks").stderr
    assert "an emulator hides the registers" in messages
