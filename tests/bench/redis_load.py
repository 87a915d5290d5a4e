"""Runs a Redis server, loads it with redis-benchmark, and stops it."""

import csv
import os
import signal
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from processes import BenchError, execute, output_of, started

# Both are in the run's own folder. The server opens no network port.
SOCKET, PID_FILE = "redis.sock", "redis.pid"
SERVER_OPTIONS = ["--port", "0", "--unixsocket", SOCKET, "--pidfile", PID_FILE, "--save", ""]
# The server is killed after this long, even if the benchmark has died.
LIFETIME_SECONDS = 120


def wait_until_ready(server: subprocess.Popen[str], command: Sequence[str], folder: Path) -> None:
    while not ((folder / SOCKET).exists() and (folder / PID_FILE).exists()):
        if server.poll() is not None:
            raise BenchError(f"Redis ended before it listened:\n{output_of(server, command)}")
        time.sleep(0.01)
    # An answer shows that the server has also finished writing its pid.
    execute(["redis-cli", "-s", SOCKET, "ping"], folder)


def requests_a_second(report: str) -> float:
    """Every test in the report made as many requests, so their joint rate is the harmonic mean."""
    rows = [row for row in csv.reader(report.splitlines()) if len(row) > 1 and row[0] != "test"]
    if not rows:
        raise BenchError(f"redis-benchmark reported no throughput:\n{report}")
    return statistics.harmonic_mean([float(row[1]) for row in rows])


def throughput_of(server_command: Sequence[str], load: Sequence[str], folder: Path) -> float:
    """`load` has redis-benchmark's options."""
    limit = ["timeout", "--signal=KILL", str(LIFETIME_SECONDS)]
    command = [*limit, *server_command, *SERVER_OPTIONS]
    with started(command, folder) as server:
        wait_until_ready(server, command, folder)
        report = execute([*limit, "redis-benchmark", "-s", SOCKET, "--csv", *load], folder)
        os.kill(int((folder / PID_FILE).read_text()), signal.SIGTERM)
        output_of(server, command)
    return requests_a_second(report)
