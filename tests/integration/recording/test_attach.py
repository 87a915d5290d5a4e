"""What `heapscope attach` records, and what `ctl detach` leaves."""

import os
import shutil
import signal
import time
from pathlib import Path
from subprocess import PIPE

import harness
import massif_reader
import profile_reader
import pytest
from attaching import Server, needs_attach, status_of, traces_in
from harness import heapscope_command, wait_until

pytestmark = needs_attach

ALLOCATED = {"with_each_function": 11111, "strdup": 9, "by_lookup": 300, "by_variables": 200}
LINKS = {
    "lazy": ("-Wl,-z,lazy",),
    "full-relro": ("-O2", "-Wl,-z,now,-z,relro"),
    "no-plt": ("-O2", "-fno-plt", "-Wl,-z,now,-z,relro"),
    "no-pie": ("-O2", "-fno-pie", "-no-pie"),
    "jemalloc": ("-Wl,--no-as-needed", "-ljemalloc"),
    "tcmalloc": ("-Wl,--no-as-needed", "-ltcmalloc_minimal"),
    "mimalloc": ("-Wl,--no-as-needed", "-lmimalloc"),
}


@pytest.fixture
def serve(background, program):
    def start(*flags, before=(), **options):
        command = [*before, program("attach_server", *flags)]
        return Server(background(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, **options))

    return start


@pytest.fixture
def profile_of(tmp_path):
    return lambda pid, suffix="": profile_reader.read(tmp_path / f"heapscope.{pid}{suffix}.hsp")


def sizes(profile):
    return {name: size for name, size in profile.final.by_function().items() if size}


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("is_warm", [False, True], ids=["unbound", "bound"])
def test_every_call_after_the_attach_is_counted(heapscope, serve, profile_of, link, is_warm):
    server = serve(*LINKS[link])
    if is_warm:
        server.send("allocate")
    result = heapscope("attach", server.pid)
    assert f"heapscope.{server.pid}.hsp" in result.stdout and result.stderr == ""
    server.send("allocate")
    heapscope("ctl", server.pid, "detach")
    server.send("allocate")

    profile = profile_of(server.pid)
    # The strdup of mimalloc 3 is an allocation function, and so has no frame.
    found = {name.replace("by_c_library", "strdup"): size for name, size in sizes(profile).items()}
    assert found == ALLOCATED and profile.notes == []
    assert profile.final.mapped() == {"with_mmap": 8192}
    assert (profile.keys["attached"], profile.end) == ("yes", "detach")
    assert server.process.communicate() == ("", "") and server.process.returncode == 0


def test_an_allocators_own_functions_are_counted_in_each_session(heapscope, serve, profile_of):
    server = serve(*LINKS["jemalloc"])
    for suffix in "", ".1":
        heapscope("attach", server.pid)
        server.send("mallocx")
        heapscope("ctl", server.pid, "detach")
        server.send("mallocx")
        assert sizes(profile_of(server.pid, suffix)) == {"with_mallocx": 400}


def test_a_detach_takes_out_every_hook_thread_handler_and_descriptor(heapscope, serve, tmp_path):
    server = serve(*LINKS["no-plt"])
    server.send("allocate", "thread")

    def read_only_data():
        """Symbols, code and relocated data are all in such mappings."""
        with open(f"/proc/{server.pid}/mem", "rb", buffering=0) as memory:
            return [os.pread(memory.fileno(), end - begin, begin) for begin, end in ranges]

    lines = [line.split() for line in Path(f"/proc/{server.pid}/maps").read_text().splitlines()]
    ranges = [[int(edge, 16) for edge in line[0].split("-")] for line in lines
              if line[1] in ("r--p", "r-xp") and line[-1].startswith("/")
              and "/ld-" not in line[-1]]
    data, traces = read_only_data(), traces_in(server.pid)
    heapscope("attach", server.pid)
    assert read_only_data() != data and traces_in(server.pid) != traces
    heapscope("ctl", server.pid, "detach")
    wait_until(lambda: traces_in(server.pid) == traces)
    assert read_only_data() == data
    assert massif_reader.read(tmp_path / f"heapscope.out.{server.pid}").snapshots
    assert "not running under heapscope" in heapscope("ctl", server.pid, "stats", status=2).stderr


def test_each_attach_has_its_own_options_and_counts(heapscope, serve, profile_of):
    server = serve()
    heapscope("attach", server.pid, "--ignore-fn=by_lookup", "--depth=1", "--mappings=no")
    server.send("allocate")
    heapscope("ctl", server.pid, "detach")
    heapscope("attach", server.pid, "--record-from-start=no")
    server.send("allocate")
    heapscope("ctl", server.pid, "start")
    server.send("allocate", "allocate")
    heapscope("ctl", server.pid, "detach")

    first, second = profile_of(server.pid), profile_of(server.pid, ".1")
    assert first.final.total() == 11111 + 9 + 200 and first.final.mapped() == {}
    assert {len(site.stack) for site in first.final.sites} == {1}
    assert sizes(second) == {name: 2 * size for name, size in ALLOCATED.items()}
    assert first.keys["run"] != second.keys["run"]


def test_libraries_that_come_and_go_later(heapscope, serve, profile_of, plugins):
    server = serve()
    heapscope("attach", server.pid)
    for path in plugins.values():
        server.send(f"load {path}", "unload")
    heapscope("ctl", server.pid, "detach")
    assert {name: sizes(profile_of(server.pid))[name] for name in plugins} == dict.fromkeys(
        plugins, 1000)


def test_an_allocator_that_is_loaded_later(heapscope, serve, profile_of, program):
    flags = ("-shared", "-fPIC", "-Dmalloc=mi_malloc", "-Wl,-z,now,--no-as-needed", "-lmimalloc")
    server = serve()
    heapscope("attach", server.pid)
    server.send(f"load {program('plugin', *flags)}")
    heapscope("ctl", server.pid, "detach")
    assert sizes(profile_of(server.pid))["plugin_alpha"] == 1000


def test_an_earlier_block_that_is_resized_becomes_a_recorded_one(heapscope, serve, profile_of):
    server = serve()
    heapscope("attach", server.pid)
    server.send("grow earlier")
    heapscope("ctl", server.pid, "detach")
    assert sizes(profile_of(server.pid)) == {"main": 5000}


def test_macros_timers_and_threads(heapscope, serve, profile_of):
    server = serve()
    heapscope("attach", server.pid, "--snapshot-every=20ms")
    server.send("thread", "step", "close all", "step")
    wait_until(lambda: profile_of(server.pid).of_kind("timed"))
    heapscope("ctl", server.pid, "detach")
    server.send("step")

    profile = profile_of(server.pid)
    assert [state.name for state in profile.requested] == ["step", "step"]
    threads = {site.program_function: site.thread for site in profile.final.sites}
    assert threads["in_thread"] == 2


@pytest.mark.parametrize("link", ["lazy", "jemalloc"])
def test_a_forked_child_is_recorded_and_detached_by_itself(heapscope, serve, profile_of, link):
    server = serve(*LINKS[link])
    heapscope("attach", server.pid)
    child = server.send("allocate", "fork")
    heapscope("ctl", child, "detach")
    heapscope("ctl", server.pid, "stats")

    profile = profile_of(child)
    assert (profile.keys["origin"], profile.keys["attached"]) == ("fork", "yes")
    assert sizes(profile) == {"in_child": 77}
    assert profile.final.total(inherited=True) == sum(ALLOCATED.values())


def test_a_child_that_is_forked_after_the_detach_can_be_attached_to(heapscope, serve, profile_of):
    server = serve()
    heapscope("attach", server.pid)
    server.send("thread")
    heapscope("ctl", server.pid, "detach")
    child = server.send("fork")
    heapscope("attach", child)
    server.send("allocate", "quit")
    assert sizes(profile_of(child)) == ALLOCATED and profile_of(child).end == "exit"


def test_a_tree_is_one_run(heapscope, serve, ask):
    server = serve()
    pids = {server.pid, server.send("fork"), server.send("fork")}
    heapscope("attach", server.pid, "--tree")
    assert {row["pid"] for row in ask("ctl", server.pid, "detach", "--tree")["processes"]} == pids
    assert {row["pid"] for row in ask("report")["processes"]} == pids


@pytest.mark.parametrize("follows", ["yes", "no"])
def test_exec(heapscope, serve, profile_of, tmp_path, follows):
    server = serve()
    heapscope("attach", server.pid, f"--trace-children={follows}")
    server.send("exec", "allocate")
    server.process.communicate()
    assert profile_of(server.pid).end == "exec"
    assert len(list(tmp_path.glob("*.hsp"))) == (2 if follows == "yes" else 1)
    if follows == "yes":
        after = profile_of(server.pid, ".1")
        assert sizes(after)["by_lookup"] == 300 and "attached" not in after.keys


def test_the_files_end_after_the_programs_exit_handlers(heapscope, serve, profile_of):
    server = serve()
    heapscope("attach", server.pid)
    server.send("free at exit")
    assert server.process.communicate() == ("", "") and server.process.returncode == 0
    profile = profile_of(server.pid)
    assert (profile.end, profile.peak.total(), profile.final.total()) == ("exit", 123, 0)


@pytest.mark.parametrize("number, end", [(signal.SIGTERM, "signal"), (signal.SIGKILL, None)])
def test_a_process_that_is_killed_keeps_its_profile(heapscope, serve, profile_of, number, end):
    server = serve()
    heapscope("attach", server.pid)
    server.send("allocate")
    wait_until(lambda: sizes(profile_of(server.pid)) == ALLOCATED)
    server.process.send_signal(number)
    assert server.process.wait() == -number
    assert (sizes(profile_of(server.pid)), profile_of(server.pid).end) == (ALLOCATED, end)


def test_the_files_go_to_the_commands_folder(heapscope, serve, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    server = serve(cwd=tmp_path / "elsewhere")
    for _ in range(2):
        heapscope("attach", server.pid, "--profile-file=a.hsp", "--massif-out-file=b.%p")
        heapscope("ctl", server.pid, "detach")
    assert {"a.hsp", f"b.{server.pid}"} <= set(os.listdir(tmp_path))
    assert os.listdir(tmp_path / "elsewhere") == []


def test_a_folder_from_the_processs_environment(heapscope, serve, tmp_path):
    (tmp_path / "its").mkdir()
    server = serve(env={"PLACE": "its"})
    heapscope("attach", server.pid, "--profile-file=%q{PLACE}/a.hsp")
    assert os.listdir(tmp_path / "its") == ["a.hsp"]


def test_files_that_cannot_be_made_leave_it_unprofiled(heapscope, serve, profile_of):
    server = serve()
    server.send("thread")
    traces = traces_in(server.pid)
    error = heapscope("attach", server.pid, "--profile-file=missing/a.hsp", status=2).stderr
    assert "missing/a.hsp: No such file or directory" in error
    wait_until(lambda: traces_in(server.pid) == traces)
    heapscope("attach", server.pid)
    server.send("allocate")
    heapscope("ctl", server.pid, "detach")
    assert sizes(profile_of(server.pid)) == ALLOCATED


def test_a_program_whose_files_have_been_replaced(heapscope, background, program, profile_of,
                                                  tmp_path):
    copy = shutil.copy(program("attach_server"), tmp_path)
    original = harness.run(["gcc", "-print-file-name=libc.so.6"]).stdout.strip()
    library = shutil.copy(original, tmp_path)
    server = Server(background([copy], stdin=PIPE, stdout=PIPE, env={"LD_LIBRARY_PATH": tmp_path}))
    assert library in Path(f"/proc/{server.pid}/maps").read_text()
    for path in copy, library:
        os.remove(path)
    heapscope("attach", server.pid)
    server.send("allocate")
    heapscope("ctl", server.pid, "detach")
    assert sizes(profile_of(server.pid))["with_each_function"] == 11111


def test_detach_and_attach_after_run(heapscope, serve, profile_of, tmp_path):
    server = serve(before=heapscope_command("run", "--native"))
    heapscope("ctl", server.pid, "detach")
    server.send("allocate")
    heapscope("attach", server.pid)
    server.send("allocate")
    heapscope("ctl", server.pid, "detach")
    server.send("exec", "allocate")
    server.process.communicate()
    assert "by_lookup" not in sizes(profile_of(server.pid))
    assert sizes(profile_of(server.pid, ".1")) == ALLOCATED
    assert server.process.returncode == 0 and len(list(tmp_path.glob("*.hsp"))) == 2


def test_the_tool_cannot_detach(heapscope, serve):
    server = serve(before=heapscope_command("run"))
    assert "under Valgrind" in heapscope("ctl", server.pid, "detach", status=2).stderr
    assert "profiled already" in heapscope("attach", server.pid, status=2).stderr


def test_for_a_while_ends_with_the_verdict(background, serve, profile_of):
    server = serve()
    command = background(heapscope_command("attach", server.pid, "--for", "3s"),
                         stdout=PIPE, stderr=PIPE)
    while command.poll() is None:
        server.send("allocate")
        time.sleep(0.01)
    output, progress = command.communicate()
    assert command.returncode == 0 and "of 0:03" in progress
    assert "detached" in output and "with_each_function" in output and "growing" in output.lower()
    assert profile_of(server.pid).end == "detach"


def test_an_interrupt_ends_the_while_and_detaches_new_children(background, serve, profile_of):
    server = serve()
    command = background(heapscope_command("attach", server.pid, "--for", "1h"), stdout=PIPE)
    assert "attached" in command.stdout.readline()
    child = server.send("fork")
    command.terminate()
    assert command.wait(60) == 0
    assert [profile_of(pid).end for pid in (server.pid, child)] == ["detach", "detach"]


def test_the_verdict_covers_children_that_have_ended_or_left(background, serve, profile_of):
    server = serve()
    command = background(heapscope_command("attach", server.pid, "--for", "1h"), stdout=PIPE)
    assert "attached" in command.stdout.readline()
    worker = server.send("fork")
    daemon = server.send("quit", "daemon")
    try:
        command.terminate()
        output = command.communicate(timeout=60)[0]
        assert profile_of(daemon).end == "detach"
        assert f"(pid {worker})" in output and f"(pid {daemon})" in output
    finally:
        server.process.stdin.close()


def test_a_shell_that_was_started_meanwhile_stops_handing_the_run_on(heapscope, background,
                                                                     tmp_path):
    shell = background(["bash"], stdin=PIPE, stdout=PIPE)

    def type_in(line):
        print(f"{line}\necho done", file=shell.stdin, flush=True)
        assert shell.stdout.readline() == "done\n"

    type_in(":")
    heapscope("attach", shell.pid)
    type_in("exec bash")
    heapscope("ctl", shell.pid, "detach")
    files = set(os.listdir(tmp_path))
    type_in("/bin/true; /bin/true")
    assert set(os.listdir(tmp_path)) == files and f"heapscope.{shell.pid}.1.hsp" in files


def test_the_while_ends_even_if_the_command_is_killed(background, serve, profile_of):
    server = serve()
    command = background(heapscope_command("attach", server.pid, "--for", "2s"), stdout=PIPE)
    assert "attached" in command.stdout.readline()
    command.kill()
    wait_until(lambda: profile_of(server.pid).end == "detach")
    wait_until(lambda: status_of(server.pid)["Threads"] == "1")
