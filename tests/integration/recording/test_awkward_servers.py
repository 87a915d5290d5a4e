"""Names, files and requests survive what servers do."""

import shutil
import signal

import pytest
from hosts import native_only, needs_root


@pytest.fixture
def serve(record, program, tmp_path):
    """Runs a copy of the server, in the test's own folder."""

    def run_scenario(*arguments, tool_options=(), flags=(), **options):
        shutil.copy(program("awkward_server", *flags), tmp_path / "server")
        return record("--record-from-start=no", *tool_options, "./server", *arguments, **options)

    return run_scenario


def first_stack(profile):
    (site,) = profile.requested[0].sites
    assert all(location.file.endswith("awkward_server.c") for location in site.stack)
    return [location.function for location in site.stack]


def test_names_are_those_of_the_code_that_runs(serve, program, tmp_path):
    shutil.copy(program("switching"), tmp_path / "newer")
    assert first_stack(serve("is_upgraded", "newer").profile) == ["leak", "is_upgraded", "main"]


@needs_root
def test_names_survive_a_change_of_user(serve):
    assert first_stack(serve("drops_rights").profile) == ["leak", "drops_rights", "main"]


@needs_root
def test_names_and_the_trigger_survive_chroot(serve, tmp_path):
    (tmp_path / "trigger").touch()
    profile = serve("enters_jail", tool_options=["--dump-trigger=trigger"]).profile
    assert first_stack(profile) == ["leak", "enters_jail", "main"]
    assert [state.total() for state in profile.requested] == [70, 70]


def test_the_parent_of_a_daemon_ends_its_files(serve):
    assert [profile.end for profile in serve("becomes_daemon").profiles] == ["exit", "exit"]


def test_recording_goes_on_if_daemon_fails(serve):
    assert [state.total() for state in serve("fails_to_become_daemon").profile.requested] == [70]


def test_a_debug_file_that_is_cut_short_does_no_harm(record, run, program):
    built = program("awkward_server")
    run(["objcopy", "--only-keep-debug", built, "server.debug"])
    run(["objcopy", "--strip-debug", "--add-gnu-debuglink=server.debug", built, "server"])
    profile = record("--record-from-start=no", "./server", "loses_debug_file").profile
    assert profile.requested[0].by_function() == {"leak": 70}


@pytest.mark.parametrize("name, output", [
    ("child_has_pending_output", "once\n"),
    ("drops_pending_output", ""),
    ("leaves_a_thread_running", "done\n"),
    ("forks_beside_a_thread", "done\n")])
def test_the_c_librarys_clean_up_changes_nothing(record, program, name, output):
    recording = record(program("last_words", "-pthread"), name)
    assert recording.stdout == output
    assert {profile.end for profile in recording.profiles} == {"exit"}


def test_an_early_exit_handler_still_has_the_c_library(record, program):
    library = program("last_words", "-DLIBRARY", "-shared", "-fPIC")
    built = program("last_words", "-pthread", "-Wl,--no-as-needed", library)
    assert record(built, "just_returns").stdout == "0 1\n"


def test_a_wrapper_that_recorded_nothing_points_to_its_children(record):
    recording = record("--record-from-start=no", "sh", "-c", "/bin/true; exit")
    assert "its children may have recorded more" in recording.messages


def test_real_time_signal_ends_the_files(serve):
    assert serve("dies_of_real_time_signal", status=-signal.SIGRTMIN - 1).profile.end == "signal"


def test_no_request_from_a_signal_handler_is_lost(record, program):
    profile = record(program("awkward_server"), "takes_snapshots_in_a_handler").profile
    assert [state.name for state in profile.requested] == ["alarm"] * 100


def test_stripped_code_has_one_address_in_all_processes(record, ask, program):
    for _ in range(2):
        record("--record-from-start=no", program("founding_case", "-s", "-fPIE", "-pie"))
    assert [row["flat_bytes"] for row in ask("top", "--all-runs")["rows"] if row["flat"]] == [80]


@native_only
def test_a_missing_thread_gets_a_warning(serve):
    recording = serve("has_no_more_threads")
    if recording.stdout != "unshared\n":
        pytest.skip("pid namespaces are not allowed")
    assert "no-thread" in recording.profile.notes


@native_only
def test_deep_binding_gets_a_warning(serve, plugins):
    assert "deep-binding" in serve("binds_deeply", plugins["plugin_alpha"]).profile.notes


@native_only
def test_dlopen_still_searches_the_callers_run_path(serve, plugins):
    flags = [f"-Wl,--enable-new-dtags,-rpath,{plugins['plugin_alpha'].parent}"]
    assert serve("loads_by_run_path", flags=flags).profile.notes == ["never-started"]
