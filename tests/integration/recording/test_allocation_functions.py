"""Every allocation function, whichever library defines it, and their misuse."""

import signal

import pytest
from harness import machine

ALLOCATORS = {"glibc": (), "jemalloc": ("-ljemalloc",), "tcmalloc": ("-ltcmalloc_minimal",)}


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_every_form_is_counted(record, program, allocator):
    built = program("allocation_forms", "-Wl,--no-as-needed", *ALLOCATORS[allocator])
    recording = record("--record-from-start=no", built, "every_form")
    full, emptied = recording.profile.requested
    assert full.by_function() == {"every_form": (1 << 16) - 1}
    assert (full.total("blocks"), emptied.total(), emptied.total("blocks")) == (16, 0, 0)


def test_failed_new_calls_the_handler_and_throws(record, program):
    assert record(program("allocation_forms"), "new_fails").profile.end == "exit"


def test_foreign_and_double_frees_change_nothing(record_with_tool, program):
    final = record_with_tool(program("bad_calls", "-w", "-fno-builtin"), "bad_frees").profile.final
    assert (final.total(), final.total("blocks")) == (100 + (1 << 20) + 80, 4)


def test_impossible_sizes_fail_cleanly(record, program):
    profile = record(program("bad_calls", "-w", "-fno-builtin"), "impossible_sizes").profile
    assert profile.peak.total() == profile.final.total("allocated_bytes") == 10


def test_mallinfo_follows_the_heap(record, program):
    built = program("heap_questions", "-Wno-deprecated-declarations")
    rises = [int(word) for word in record(built, "ask_mallinfo").stdout.split()]
    # The C library counts its headers too.
    assert len(rises) == 2 and all(1_000_000 <= rise <= 1_008_000 for rise in rises)


def test_realloc_leaves_untouched_memory_untouched(record, program):
    built = program("heap_questions", "-Wno-deprecated-declarations")
    resident_pages = int(record(built, "grow_sparse_block").stdout)
    # A huge page for each of the two bytes that the program wrote.
    assert resident_pages <= 2 * 512


def test_small_overruns_and_stale_writes_harm_nothing(record_with_tool, program):
    profile = record_with_tool(program("bad_calls", "-w", "-fno-builtin"), "overruns").profile
    assert (profile.peak.total(), profile.final.total()) == (sum(range(300)), 11)


def test_unreadable_snapshot_name(record, program):
    recording = record(program("bad_calls", "-w", "-fno-builtin"), "bad_snapshot_name")
    assert [state.name for state in recording.profile.requested] == [""]


def test_says_when_no_allocation_was_intercepted(record_with_tool, program):
    recording = record_with_tool(program("founding_case", "-static", "-s"))
    assert "no allocation was intercepted" in recording.messages
    assert "--pages-as-heap=yes" in recording.messages


@pytest.mark.skipif(machine() != "x86_64", reason="an x86 instruction")
def test_says_what_to_do_about_avx512(record_with_tool, program):
    built = program("bad_calls", "-w", "-fno-builtin")
    recording = record_with_tool(built, "avx512", status=-signal.SIGILL)
    assert "AVX-512" in recording.messages and "run --native" in recording.messages
    assert recording.profile.final.total() == 10


def test_jemallocs_own_functions(record, program):
    built = program("jemalloc_api", "-ljemalloc")
    profile = record("--record-from-start=no", built, "mixed").profile
    assert profile.requested[0].by_function() == {"mixed": 5000}
    assert (profile.final.total(), profile.final.total("allocated_bytes")) == (0, 5600)
