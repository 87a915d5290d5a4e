"""Native mode patches the functions that triggers name, and the program runs as before."""

import re
import shutil
from collections import Counter

import pytest
from hosts import native_only, needs_triggers
from system_programs import installed

import harness

pytestmark = [native_only, needs_triggers]

SHAPES = re.findall(r"CHECK\((shape_\w+)", (harness.PROGRAMS / "entry_shapes.c").read_text())


def counts(profile):
    return Counter(state.name for state in profile.requested)


@pytest.fixture
def scenario(record, program):
    def run(name, *options, arguments=(), flags=(), **more):
        built = program("through_triggers", "-O2", "-pthread", *flags)
        return record(*(options or ["--snapshot-at=step*"]), built, name, *arguments, **more)

    return run


@pytest.mark.parametrize("flags", [("-pie", "-fPIE"), ("-no-pie",)])
def test_each_shape_of_entry_fires_once_a_call(record, program, flags):
    options = (f"--snapshot-at={name}" for name in SHAPES)
    recording = record(*options, program("entry_shapes", *flags), input="\n")
    # These need instruction punning, and an executable at a low address may have no place for it.
    refused = set(re.findall(r"will not fire at (\w+)", recording.messages))
    assert refused <= ({"shape_table_near_entry", "shape_entered_by_neighbour"}
                       if "-no-pie" in flags else set())
    assert recording.stdout == "right\n" and len(SHAPES) > 20
    assert counts(recording.profile) == dict.fromkeys(set(SHAPES) - refused, 3)


@pytest.mark.parametrize("name, reason", [
    ("odd_table_loop", "through a jump table"),
    ("odd_data", "no known instruction"),
    ("odd_first_instruction", "no room for a jump"),
])
def test_what_cannot_be_patched_is_refused_by_name(record, program, heapscope, name, reason):
    recording = record(f"--snapshot-at={name}", "--snapshot-at=shape_tiny", program("entry_shapes"),
                       input="\n")
    assert f"will not fire at {name} (in entry_shapes)" in recording.messages
    assert reason in recording.messages and "never matched" not in recording.messages
    assert (recording.stdout, counts(recording.profile)) == ("right\n", {"shape_tiny": 3})
    gate = heapscope("check", "--max-peak", "1G", status=None)
    assert gate.returncode != 0 and name in gate.stdout + gate.stderr


def test_an_indirect_function_is_refused(record, program):
    messages = record("--snapshot-at=strlen", program("thunk")).messages
    assert "will not fire at strlen" in messages and "indirect function" in messages


@pytest.mark.parametrize("name", ["registers", "vectors", "floating_point_state", "exception",
                                  "stack_trace", "cancellation", "small_stack"])
def test_the_program_notices_nothing(scenario, name):
    with open("/proc/cpuinfo") as processors:
        if name == "vectors" and "avx" not in processors.read().split():
            pytest.skip("needs AVX")
    recording = scenario(name)
    assert (counts(recording.profile), recording.warnings) == ({"step*": 1}, "")


def test_stacks_pass_through_a_displaced_call(scenario):
    profile = scenario("stack_trace", "--snapshot-at=step*", "--verify-stacks=yes").profile
    (site,) = [site for site, use in profile.final.sites.items() if use["bytes"] == 1234]
    assert {"step_by_call", "main"} <= {place.function for place in site.stack}


@pytest.mark.parametrize("name", ["signals", "threads"])
def test_no_call_is_lost(scenario, name):
    assert counts(scenario(name).profile) == {"step*": 200}


def test_a_forked_child_has_the_triggers(scenario):
    assert [len(profile.requested) for profile in scenario("forks").profiles] == [1, 2]


@pytest.mark.parametrize("flags", [(), ("-pg",)])
def test_libraries_that_come_and_go(scenario, plugins, flags):
    alpha, gamma = plugins.values()
    recording = scenario("plugins", "--snapshot-at=plugin_alpha", "--snapshot-at=plugin_gamma",
                         arguments=[alpha, alpha, gamma, alpha, gamma], flags=flags)
    assert [state.name for state in recording.profile.requested] == [
        f"plugin_{name}" for name in ("alpha", "alpha", "gamma", "alpha", "gamma")]
    assert recording.profile.final.by_function()["plugin_alpha"] == 3000


def test_a_librarys_constructor_is_seen(scenario, program):
    plugin = program("plugin", "-shared", "-fPIC", "-nostartfiles", "-Wl,-init,plugin_entry")
    recording = scenario("plugins", "--snapshot-at=plugin_alpha", arguments=[plugin])
    assert len(recording.profile.requested) == 2


def test_a_system_that_forbids_writing_code(scenario, plugins):
    recording = scenario("plugins_without_writable_code", "--snapshot-at=plugin_alpha",
                         arguments=[plugins["plugin_alpha"]], status=None)
    if recording.status == 77:
        pytest.skip("needs Linux 6.3")
    assert recording.status == 0 and recording.profile.final.by_function()["plugin_alpha"] == 1000
    assert "does not let this process change its code" in recording.messages


def test_the_profilers_own_calls_fire_nothing(scenario):
    recording = scenario("c_library", "--snapshot-at=pthread_setcancelstate", "--stop-at=malloc")
    assert counts(recording.profile) == {"pthread_setcancelstate": 10}
    assert "--stop-at=malloc never matched: it ran only inside the allocator" in recording.messages


def test_every_function_at_once(scenario):
    assert 1234 in scenario("stack_trace", "--start-at=*").profile.final.by_function().values()


def test_an_inspection_sees_the_arguments(scenario):
    profile = scenario("only_in_register", "--snapshot-at=step_with_block", "--inspect=yes").profile
    (root,) = [holding.root for holding in profile.inspections[0].holders.holdings
               if holding.bytes == 4321]
    assert (root.name, root.place.function) == ("block", "step_with_block")


def test_a_static_function_in_a_separate_debug_file(record, program, run, tmp_path):
    shutil.copy(program("call_sites"), tmp_path / "split")
    run(["objcopy", "--only-keep-debug", "split", "split.debug"])
    run(["objcopy", "--strip-all", "--add-gnu-debuglink=split.debug", "split"])
    assert counts(record("--snapshot-at=wrapper", "./split").profile) == {"wrapper": 3}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_thunk_that_jumps_through_the_linkage_table_counts_once(record, program, run, compiler):
    library = program("thunk", "-shared", "-fPIC", compiler=installed(compiler))
    run(["g++", library, "-o", "from_library"])
    assert len(record("--snapshot-at=Solver::step", "./from_library").profile.requested) == 10
