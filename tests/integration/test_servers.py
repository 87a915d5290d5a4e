"""Real servers and an MPI job, on loopback: controlled from outside, and killed."""

import collections
import contextlib
import glob
import http.client
import os
import signal
import socket
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE

import pytest
from attaching import needs_attach
from harness import heapscope_command, is_running, make, wait_until
from system_programs import LOCAL_MPI, installed, write_local_mpirun

NGINX_CONFIG = """
daemon off; worker_processes 2; pid nginx.pid; error_log stderr;
events {{ worker_connections 256; }}
http {{
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    server {{ listen 127.0.0.1:{port} reuseport; return 200 $pid; }}
}}
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def serve(background, port, host):
    def start(*command):
        server = background(heapscope_command("run", *host, "--record-from-start=no", *command))
        wait_until(lambda: server.poll() is not None or accepts(port))
        assert server.poll() is None
        return server

    return start


def kill_tree(server, ask):
    pids = [row["pid"] for row in ask("ctl", server.pid, "stats", "--tree")["processes"]]
    os.killpg(server.pid, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, pids)))
    return pids


def test_what_allocates_and_what_holds_redis_new_keys(heapscope, serve, port, ask):
    server = serve(installed("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "")

    def add_keys(numbers):
        link = socket.create_connection(("127.0.0.1", port), 60)
        with link, link.makefile("rb") as replies:
            for number in numbers:
                link.sendall(b"SET key:%d %s\r\n" % (number, b"v" * 1000))
                assert replies.readline() == b"+OK\r\n"

    heapscope("ctl", server.pid, "start")
    add_keys(range(100))
    heapscope("ctl", server.pid, "snapshot", "before")
    add_keys(range(100, 1100))
    heapscope("ctl", server.pid, "snapshot", "after")
    heapscope("ctl", server.pid, "inspect")
    (pid,) = kill_tree(server, ask)

    values = ask("holders")["processes"][0]["sites"][0]
    holder = values["holders"][0]
    assert (holder["kind"], holder["root"]) == ("global", "server")
    assert holder["bytes"] >= 0.99 * values["bytes"] >= 1000 * 1000

    diff = ask("diff", f"heapscope.{pid}.hsp", "--from", "before", "--to", "after")
    assert 1000 * 1000 <= diff["total_bytes"] <= 1000 * 1500
    held = {row["function"]: row["cum_bytes"] for row in diff["rows"]}
    assert max(size for name, size in held.items() if "sds" in (name or "")) >= 1000 * 1000
    assert held["setGenericCommand"] >= 1000 * 24  # Each key's name and its place in the table.
    assert ask("report")["processes"][0]["complete"] is False


def test_each_nginx_worker_has_its_own_profile(heapscope, serve, port, ask, tmp_path):
    (tmp_path / "nginx.conf").write_text(NGINX_CONFIG.format(port=port))
    server = serve(installed("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr")

    with contextlib.ExitStack() as kept_open:

        def reach_both_workers():
            workers = set()
            while len(workers) < 2:
                link = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
                kept_open.callback(link.close)
                link.request("GET", "/")
                workers.add(int(link.getresponse().read()))
            return workers

        workers = reach_both_workers()
        heapscope("ctl", server.pid, "start", "--tree")
        for name in "before", "after":
            assert reach_both_workers() == workers
            heapscope("ctl", server.pid, "snapshot", name, "--tree")
        master, *others = kill_tree(server, ask)

    assert set(others) == workers
    assert {process["pid"] for process in ask("report")["processes"]} == {master, *workers}
    assert ' title "nginx: master process ' in heapscope("dump", f"heapscope.{master}.hsp").stdout
    for worker in workers:
        records = heapscope("dump", f"heapscope.{worker}.hsp").stdout
        assert ' title "nginx: worker process"' in records
        diff = ask("diff", f"heapscope.{worker}.hsp", "--from", "before", "--to", "after")
        held = {row["function"]: row["cum_bytes"] for row in diff["rows"]}
        assert held["ngx_event_accept"] > 0  # The pools of the connections that are kept open.


@needs_attach
def test_attach_to_nginx_under_load(run, background, ask, port, open_folder, tmp_path):
    """As root, its workers are another user's, who may not write to the folder."""
    (tmp_path / "nginx.conf").write_text(NGINX_CONFIG.format(port=port))
    server = background([installed("nginx"), "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
    wait_until(lambda: accepts(port))

    def heapscope(*words):
        return run([f"{open_folder}/bin/heapscope", *words, "--tree"])

    def worker_behind(link):
        link.request("GET", "/")
        return int(link.getresponse().read())

    def connect():
        return contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60))

    def load():
        workers = collections.Counter()
        while not is_over.is_set():
            with connect() as link:
                workers[worker_behind(link)] += 1
        return workers

    is_over = threading.Event()
    with ThreadPoolExecutor() as threads, contextlib.ExitStack() as kept_open:
        kept_open.callback(is_over.set)
        served = threads.submit(load)
        time.sleep(0.2)
        assert heapscope("attach", server.pid).stdout.count(": attached") == 3
        for _ in range(8):
            for _ in range(25):
                worker_behind(kept_open.enter_context(connect()))
            heapscope("ctl", server.pid, "snapshot")
        assert heapscope("ctl", server.pid, "detach").stdout.count(": detached") == 3
        time.sleep(0.2)

    # A failed request would have raised, and a worker that had died would have a successor.
    assert len(served.result()) == 2 and server.poll() is None
    growth = ask("growth")
    assert growth["verdict"] == "growing" and growth["causes"][0]["function"].startswith("ngx_")
    assert "ngx_event_accept" in run(heapscope_command("growth")).stdout
    records = run(heapscope_command("dump", f"heapscope.{server.pid}.hsp")).stdout
    assert ' title "nginx: master process ' in records and f'"{installed("nginx")}"' in records
    assert [process["complete"] for process in ask("report")["processes"]] == [True] * 3


@pytest.fixture
def open_folder():
    """A folder that every user can reach, with heapscope installed in it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        make("install", f"prefix={folder}")
        yield folder


def test_postgresql_is_named_by_its_callers_and_titles(heapscope, run, background, ask, host,
                                                       open_folder):
    """It is stripped, refuses to run as root, and writes its titles over its environment."""
    initdb = installed("initdb", *glob.glob("/usr/lib/postgresql/*/bin"))
    tools = os.path.dirname(os.path.realpath(initdb))
    options = {"cwd": open_folder, "user": "nobody" if os.geteuid() == 0 else None,
               "env": {"PGHOST": open_folder, "PGUSER": "tester", "USER": "tester", "LC_ALL": "C"}}
    run([f"{tools}/initdb", "--no-sync", "-U", "tester", "-D", "data"], **options)
    background([f"{open_folder}/bin/heapscope", "run", *host, f"{tools}/postgres", "-D", "data",
                "-k", open_folder, "-c", "listen_addresses=", "-c", "autovacuum=off"], **options)
    wait_until(lambda: run([f"{tools}/pg_isready"], status=None, **options).returncode == 0)
    client = background([f"{tools}/psql", "-qAtX", "postgres"], stdin=PIPE, stdout=PIPE, **options)
    for step in range(8):
        for number in range(10):
            client.stdin.write(f"PREPARE s{step}_{number} AS SELECT relname FROM pg_class;\n")
        client.stdin.write("SELECT pg_backend_pid();\n")
        client.stdin.flush()
        backend = int(client.stdout.readline())
        heapscope("ctl", backend, "snapshot")

    text = heapscope("growth", open_folder, "--top", 1).stdout
    assert "from PrepareQuery (in postgres)" in text and "1. 0x" not in text
    cause = ask("top", open_folder, "--pid", backend, "--by", "cause", "--at", "last")["rows"][0]
    watched = heapscope("watch", backend, "--count", 1).stdout
    assert f"largest {cause['function']} " in watched and "postgres: tester postgres" in watched
    assert "postgres: checkpointer" in heapscope("report", open_folder, "--width", 120).stdout
    run([f"{tools}/pg_ctl", "stop", "-D", "data", "-m", "immediate"], **options)


def test_mpi_ranks_are_told_apart(heapscope, run, program, ask, tmp_path, host):
    binary = program("mpi_creep", compiler=installed("mpicc"))
    launcher = [write_local_mpirun(tmp_path), "--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
    command = heapscope_command("run", *host, "--record-from-start=no", binary)
    result = run([*launcher, "--timeout", 240, "-n", 4, *command], timeout=300, env=LOCAL_MPI)

    assert result.stdout == "6\n"
    assert result.stderr.count("to read the result") == 1
    machine = socket.gethostname().split(".")[0]
    for rank in range(4):
        assert len(list(tmp_path.glob(f"heapscope.{machine}*.r{rank}.*.hsp"))) == 1
    assert [process["rank"] for process in ask("report")["processes"]] == [0, 1, 2, 3]
    (site,) = ask("growth")["sites"]
    assert (site["rank"], site["function"], site["bytes_per_step"]) == (2, "keep_halo", 256)
    assert ask("growth")["causes"][0]["ranks"] == [2]
    assert "rank 2" in heapscope("report").stdout
