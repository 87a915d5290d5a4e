"""The own functions of mimalloc, TBB and tcmalloc are counted, or the gate hears of it."""

import pytest
from allocators import ALLOCATORS, LINKS, PLUGIN, check_counts


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_a_linked_allocators_functions_are_counted(record, program, allocator, link):
    built = program("other_allocators", *LINKS[link], *ALLOCATORS[allocator])
    check_counts(record("--record-from-start=no", built))


@pytest.mark.parametrize("allocator", ["mimalloc", "tbb", "tcmalloc"])
def test_an_allocator_that_a_plugin_brings_is_counted(record, program, allocator):
    plugin = program("other_allocators", *PLUGIN, *ALLOCATORS[allocator])
    check_counts(record("--record-from-start=no", program("plugin_loader"), plugin))


def test_an_allocator_can_be_unloaded_and_loaded_again(record, program):
    plugin = program("other_allocators", *PLUGIN, "-lmimalloc")
    check_counts(record("--record-from-start=no", program("plugin_loader"), plugin, "-", plugin))


@pytest.mark.parametrize("wrapper", [(), ("sh", "-c", '"$0"; exit')], ids=["first", "child"])
def test_an_allocator_in_the_executable_fails_the_gate(record, heapscope, program, wrapper):
    recording = record("--trace-children=yes", *wrapper, program("linked_allocator"))
    assert recording.profiles[-1].notes[0] == "uncounted-allocator"
    assert "shared library" in recording.messages
    heapscope("check", "--max-peak=1G", status=2)


def test_a_static_program_behind_a_wrapper_fails_the_gate(record_with_tool, heapscope, program):
    static = program("founding_case", "-static", "-s")
    record_with_tool("--trace-children=yes", "sh", "-c", '"$0"; exit', static)
    assert "statically linked" in heapscope("check", "--max-peak=1G", status=2).stderr


@pytest.mark.parametrize("name, is_allocator", [
    ("mallocx", True), ("_rjem_malloc", True), ("tc_calloc", True), ("mi_malloc_aligned", True),
    ("je_malloc_printf", False), ("mi_malloc_size", False), ("mapping", False)])
def test_the_tool_knows_an_allocator_by_its_name(record_with_tool, program, name, is_allocator):
    notes = record_with_tool(program("linked_allocator", f"-DNAME={name}")).profile.notes
    assert ("uncounted-allocator" in notes) == is_allocator


def test_functions_from_a_handle_of_the_c_library_are_counted(record, program):
    profile = record("--record-from-start=no", program("handle_lookups")).profile
    assert ([state.total() for state in profile.requested], profile.notes) == ([70], [])


def test_a_second_c_library_fails_the_gate(record, heapscope, program):
    assert "dlmopen" in record(program("handle_lookups"), "second").messages
    assert "lacks memory" in heapscope("check", "--max-peak=1G", status=2).stderr
