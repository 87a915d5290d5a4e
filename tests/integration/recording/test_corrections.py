"""Where Massif is wrong, the right value."""

import pytest

import massif_reader


@pytest.fixture
def scenario(record, program):
    return lambda name, *options: record(*options, program("corrections", "-fno-builtin"), name)


def test_peak_of_a_program_that_never_frees(scenario):
    snapshots = scenario("never_frees").massif.snapshots
    assert [(s.heap, s.kind) for s in snapshots] == [(0, "empty"), (100, "empty"), (300, "peak")]


def test_closing_snapshot_when_the_last_is_out_of_date(record, program):
    words = ("--max-snapshots=10", "--time-unit=B", program("switching"), "without_macros")
    assert record(*words).massif.snapshots[-1].heap == 16_024


def test_block_survives_a_failed_realloc(scenario):
    profile = scenario("failed_realloc").profile
    assert (profile.requested[0].total(), profile.final.total()) == (100, 5000)


def test_realloc_in_an_ignored_function_releases_the_block(scenario):
    assert scenario("realloc_and_ignore", "--ignore-fn=ignored").profile.final.total() == 5


def test_sizes_past_32_bits(scenario):
    file = scenario("shrink_from_gigabytes", "--time-unit=B").massif
    assert (file.peak.heap, file.snapshots[-1].heap) == (5 << 30, 16)
    assert file.snapshots[-1].time == (10 << 30) - 8


def test_pages_are_counted_once(record_with_tool, program):
    profile = record_with_tool("--pages-as-heap=yes", program("corrections"), "map_twice").profile
    first, *later = (state.total() for state in profile.requested)
    assert [total - first for total in later] == [0, -16384, -16384 + (4 << 20) - 65536]


def test_xtree_without_a_heap_is_refused(valgrind):
    result = valgrind("--heap=no", "--xtree-memory=allocs", "true", status=1)
    assert "--xtree-memory cannot be used with --heap=no" in result.stderr


def test_inlined_allocation_function_is_stripped(scenario):
    recording = scenario("inlined_allocator", "--alloc-fn=inlined_wr*")
    assert recording.profile.final.by_function() == {"inlined_allocator": 64}


def test_names_survive_dlclose(record, program, plugins):
    recording = record(program("corrections"), "unload_libraries", *plugins.values())
    charged = recording.profile.final.by_function()
    assert [charged[name] for name in plugins] == [6000, 6000]
    lines = recording.massif.peak.tree.lines()
    assert all(any(f"{name} (plugin.c:" in line for line in lines) for name in plugins)


def test_newline_in_an_argument_is_escaped(record, program):
    recording = record(program("corrections"), "never_frees", "two\nlines")
    assert recording.massif.header[1].endswith(r" never_frees two\nlines")
    assert recording.profile.arguments[-1] == "two\nlines"


def test_forked_child_gets_its_own_file(record, program, tmp_path):
    _, child = record("--massif-out-file=fixed", program("process_tree"), "inheritance").profiles
    assert massif_reader.read(tmp_path / "fixed").peak.heap == 1200
    assert massif_reader.read(tmp_path / f"fixed.{child.keys['pid']}").peak.heap == 75


def test_pvalloc(scenario):
    assert scenario("whole_pages").profile.final.by_function() == {"whole_pages": 8192}


@pytest.mark.parametrize(
    "name, expected",
    [
        (
            "pool_in_heap_block",
            [
                {"new_arena": 8300, "take": 1700},
                {"new_arena": 8700, "take": 1300},
                {"new_arena": 9400, "take": 600},
                {"new_arena": 10000},
            ],
        ),
        ("nested_pools", [{"new_arena": 6000, "take": 3900, "take_inner": 100}, {}]),
        ("metapool", [{"describe": 100}, {}]),
    ],
)
def test_pool_blocks_are_charged_to_their_callers(record_with_tool, program, name, expected):
    profile = record_with_tool(program("pools"), name).profile
    assert [state.by_function() for state in profile.requested] == expected
    assert profile.peak.total() == sum(expected[0].values())
