"""Native mode leaves the program as it is, agrees with the Valgrind tool, and knows its limits."""

import os
import shutil
import signal
from bisect import bisect
from collections import Counter

import pytest
from hosts import native_only, needs_root

pytestmark = native_only

UNDISTURBED = (
    "heap_layout error_numbers visible_libraries descriptors signal_actions main_thread_exits "
    "user_namespace small_stack many_changes_of_user exits_on_a_small_signal_stack "
    "runs_a_second_mapping_of_its_code floating_point_flags"
)
FLAGS = ("-pthread", "-fPIE", "-pie", "-Wl,-z,now", "-lm")
C_LIBRARY = ("./", "../")


@pytest.fixture
def scenario(record, program):
    return lambda name, **options: record(program("undisturbed", *FLAGS), name, **options)


@pytest.mark.parametrize("name", UNDISTURBED.split())
def test_program_sees_no_difference(scenario, run, program, name):
    recording = scenario(name)
    assert recording.stdout == run([program("undisturbed", *FLAGS), name]).stdout != ""
    assert recording.profile.end == "exit"


def test_profile_survives_the_loss_of_its_descriptor(scenario):
    requested = scenario("descriptors").profile.requested
    assert [state.total() for state in requested] == [70, 140, 210]


def test_child_made_behind_the_c_librarys_back_leaves_the_files_alone(scenario):
    assert [state.total() for state in scenario("bypassed_fork").profile.requested] == [70]


def test_spawn_vfork_and_exec_with_a_fresh_environment(scenario):
    profiles = scenario("children").profiles
    assert [(p.end, p.final.total()) for p in profiles] == [("exec", 140), *[("exit", 70)] * 3]
    assert len({profile.keys["run"] for profile in profiles}) == 1


@pytest.mark.parametrize("name, number", [("faults", signal.SIGSEGV), ("aborts", signal.SIGABRT)])
def test_crash_finishes_both_files(scenario, name, number):
    recording = scenario(name, status=-number)
    assert (recording.profile.end, recording.massif.peak.heap) == ("signal", 70)


def test_without_trace_children_the_environment_is_clean(record):
    recording = record("--trace-children=no", "sh", "-c", "exec env")
    assert "LD_PRELOAD" not in recording.stdout and "HEAPSCOPE_NATIVE" not in recording.stdout
    assert "glibc.rtld.nns" not in recording.stdout
    assert recording.profile.end == "exec"


def test_the_users_tunables_win_and_are_kept(record):
    env = {"GLIBC_TUNABLES": "glibc.rtld.nns=8"}
    show = ("sh", "-c", "exec printenv GLIBC_TUNABLES")
    assert record(*show, env=env).stdout == "glibc.rtld.nns=5:glibc.rtld.nns=8\n"
    assert record("--trace-children=no", *show, env=env).stdout == "glibc.rtld.nns=8\n"


def test_the_thread_starts_despite_much_thread_local_data(record, program):
    recording = record(program("native_thread_locals", "-DBYTES=20000000"))
    assert (recording.stdout, recording.profile.notes) == ("2\n", [])


def test_a_plugin_gets_all_the_static_thread_local_storage(record, run, program):
    def load(size):
        plugin = program("native_thread_locals", "-shared", "-fPIC", f"-DBYTES={size}")
        return [program("plugin_loader"), plugin]

    sizes = range(64, 8192, 64)
    first_refused = bisect(sizes, False, key=lambda n: run(load(n), status=None).returncode != 0)
    largest = load(sizes[first_refused - 1])
    assert record(*largest).stdout == record("env", "-i", *largest).stdout == ""


def test_script_goes_by_its_own_name(record, tmp_path):
    (tmp_path / "job").write_text("#!/bin/sh -e\n/bin/true\n")
    (tmp_path / "job").chmod(0o755)
    assert record("--only-process=job", "./job", "x").profiles[0].arguments == ["./job", "x"]


def test_programs_own_operators_stay_in_use(record, program):
    recording = record(program("own_operators"))
    assert recording.stdout == "4\n"
    assert recording.profile.final.by_function("allocated_bytes")["main"] == 116 + 216


def test_cxx_library_in_a_c_program(record, program):
    plugin = program("cxx_plugin", "-shared", "-fPIC")
    script = f"import ctypes; print(ctypes.CDLL({str(plugin)!r}).throws_and_keeps())"
    recording = record("--time-unit=B", "/usr/bin/python3", "-S", "-c", script)
    assert recording.stdout == "1\n"
    assert recording.profile.final.by_function()["throws_and_keeps"] == 300


def test_preloaded_allocator_is_wrapped(record, program):
    built = program("allocation_forms")
    preload = {"LD_PRELOAD": "libjemalloc.so.2"}
    profile = record("--record-from-start=no", built, "every_form", env=preload).profile
    assert [state.total() for state in profile.requested] == [(1 << 16) - 1, 0]
    assert record(built, "new_fails", env=preload).status == 0


@pytest.mark.parametrize("archive", ["libjemalloc_pic.a", "libtcmalloc_minimal.a"])
@pytest.mark.parametrize("early", [(), ("-Wl,--no-as-needed",)], ids=["late", "early"])
def test_allocator_inside_the_executable_gets_a_warning(record, program, archive, early):
    flags = (f"-l:{archive}", *early, "-lstdc++", "-lm", "-pthread")
    recording = record(program("founding_case", *flags))
    assert recording.profile.notes == ["own-malloc"] and "leave out --native" in recording.messages


def test_a_program_with_its_own_locked_allocator_can_fork(record, program):
    recording = record(program("own_allocator", "-pthread"))
    assert recording.stdout == "the child has 2 threads\n"
    assert [profile.notes for profile in recording.profiles] == [["own-malloc"]] * 2
    assert recording.messages.count("defines malloc itself") == 1


def test_a_program_under_a_sanitizer_is_refused(record, program):
    built = program("founding_case", "-rdynamic", "-Wl,--defsym=__tsan_init=main")
    assert "ThreadSanitizer" in record(built, status=2).messages


def test_a_child_under_thread_sanitizer_runs(record, run, program):
    built = program("native_inlining", "-fsanitize=thread")
    if run([built], status=None).returncode != 0:
        pytest.skip("ThreadSanitizer does not work on this kernel")
    recording = record("sh", "-c", f"{built}; exit $?")
    assert "is not recorded" in recording.messages
    assert recording.profiles[-1].notes == ["uncounted-process"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_and_inlined_frames_from_a_separate_debug_file(record, run, program, compiler):
    built = program("corrections", "-fno-builtin", "-w", compiler=compiler)
    run(["objcopy", "--only-keep-debug", built, "stripped.debug"])
    run(["objcopy", "--strip-all", "--add-gnu-debuglink=stripped.debug", built, "stripped"])
    (site,) = record("./stripped", "inlined_allocator").profile.final.sites
    assert [x.function for x in site.stack] == ["inlined_wrapper", "inlined_allocator", "main"]
    assert all(x.file.endswith("/corrections.c") and x.line for x in site.stack)


def by_site(state):
    """Native mode gives the C library's frames no lines, so those are left out."""
    totals = {}
    for site, counters in state.sites.items():
        stack = tuple(x for x in site.stack if x.file and not x.file.startswith(C_LIBRARY))
        totals.setdefault(stack, Counter()).update(counters)
    return {stack: +counters for stack, counters in totals.items() if +counters}


@pytest.mark.parametrize(
    "source, flags, arguments",
    [
        ("founding_case", ("-no-pie",), ()),
        ("allocation_forms", (), ("every_form",)),
        ("stack_shapes", ("-O2", "-pthread"), ("exceptions",)),
        ("stack_shapes", ("-O2", "-pthread"), ("variable_frames",)),
        ("stack_shapes", ("-O2", "-pthread"), ("threads",)),
        ("growth_history", ("-O2",), ()),
        ("growth_history", ("-O2", "-gdwarf-4", "-gz", "-fomit-frame-pointer"), ()),
    ],
)
def test_same_sites_as_the_tool(record, record_with_tool, program, source, flags, arguments):
    words = (program(source, *flags), *arguments)
    record_with_tool(*words)
    tool, native = record(*words).profiles
    assert (tool.keys["engine"], native.keys["engine"]) == ("valgrind", "native")
    for one, other in zip([*tool.requested, tool.final], [*native.requested, native.final],
                          strict=True):
        assert by_site(other) == by_site(one) != {}


@pytest.mark.parametrize(
    "option, alternative",
    [
        ("--stacks=yes", "resident size"),
        ("--pages-as-heap=yes", "resident size"),
        ("--time-unit=i", "--time-unit=B"),
        ("--xtree-memory=full", "leave out --native"),
    ],
)
def test_what_needs_valgrind_is_refused(record, option, alternative):
    recording = record(option, "echo", "started", status=2)
    assert option.split("=")[0] in recording.messages and alternative in recording.messages
    assert recording.stdout == ""


def test_programs_that_take_no_library_are_refused(record, program):
    static = program("founding_case", "-static", "-s")
    assert "statically linked" in record(static, status=2).messages
    assert "command not found" in record("no-such-program", status=127).messages


@needs_root
def test_a_setuid_program_is_refused_if_it_changes_the_user(record, tmp_path):
    privileged = shutil.copy(shutil.which("true"), tmp_path / "privileged")
    os.chmod(privileged, 0o4755)
    assert record(privileged).profile.end == "exit"
    os.chown(privileged, 65534, -1)
    os.chmod(privileged, 0o4755)
    assert "setuid" in record(privileged, status=2).messages


def test_it_works_once_installed(prefix, run, program, tmp_path, host):
    run([prefix / "bin/heapscope", "run", *host, "--massif-out-file=out", program("founding_case")])
    out = (tmp_path / "out").read_text()
    assert "time_unit: ms" in out and "main (founding_case.c:" in out
