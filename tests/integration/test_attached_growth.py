"""The verdict on processes that were attached to when their caches were full already."""

import random
import socket
from subprocess import DEVNULL, PIPE

import pytest
from attaching import needs_attach
from harness import wait_until
from system_programs import installed

pytestmark = needs_attach

ROUNDS = 30
ALLOCATORS = {"glibc": "", "jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4"}


class Cache:
    """Drives tests/programs/full_cache.c."""

    def __init__(self, process):
        self.process = process
        self.send(5)

    def send(self, command):
        print(command, file=self.process.stdin, flush=True)
        self.pid, self.leaked = map(int, self.process.stdout.readline().split())


@pytest.fixture
def cache(background, program):
    def start(*shape, allocator="glibc"):
        return Cache(background([program("full_cache"), *shape], stdin=PIPE, stdout=PIPE,
                                env={"LD_PRELOAD": ALLOCATORS[allocator]}))

    return start


@pytest.fixture
def record(heapscope):
    """Attaches, and takes a step after each call of `load`."""

    def record_rounds(pid, load):
        heapscope("attach", pid, "--time-unit=B")
        for _ in range(ROUNDS):
            load()
            heapscope("ctl", pid, "snapshot")
        heapscope("ctl", pid, "detach")

    return record_rounds


@pytest.mark.parametrize("leak", ["none", "beside"])
@pytest.mark.parametrize("sizes, eviction", [("fixed", "oldest"), ("varied", "random")])
@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_only_a_leak_beside_a_cache_grows(cache, record, ask, allocator, sizes, eviction, leak):
    server = cache(sizes, eviction, leak, allocator=allocator)
    record(server.pid, lambda: server.send(1))
    expected = [("remember_request", 6 * 98)] if leak == "beside" else []

    answer = ask("growth")
    assert answer["verdict"] == ("growing" if expected else "steady")
    assert [(cause["function"], cause["bytes_per_step"]) for cause in answer["causes"]] == expected
    patterns = {site["function"]: site["pattern"] for site in answer["sites"]}
    assert patterns["insert_entry"] == "replacement"

    answer = ask("growth", "--over-time")
    assert answer["verdict"] == ("growing" if expected else "steady")
    assert [cause["function"] for cause in answer["causes"]] == [name for name, _ in expected]


@pytest.mark.parametrize("sizes", ["fixed", "varied", "long-tailed", "two"])
@pytest.mark.parametrize("leak, function", [
    ("none", None), ("buffer", "append_to_log"), ("mapping", "map_scratch")])
def test_other_sizes_and_leaks(cache, record, ask, sizes, leak, function):
    server = cache(sizes, "oldest", leak, allocator="jemalloc")
    before = server.leaked
    record(server.pid, lambda: server.send(1))
    answer = ask("growth")
    assert answer["verdict"] == ("growing" if function else "steady")
    assert [(cause["function"], cause["bytes_per_step"]) for cause in answer["causes"]] == (
        [(function, (server.leaked - before) / ROUNDS)] if function else [])


@pytest.mark.parametrize("sizes", ["fixed", "varied"])
def test_a_cache_that_leaks_some_entries_has_the_rate_of_those(cache, record, ask, sizes):
    server = cache(sizes, "oldest", "inside", allocator="jemalloc")
    before = server.leaked
    record(server.pid, lambda: server.send(1))
    (cause,) = ask("growth")["causes"]
    assert cause["function"] == "insert_entry"
    assert cause["bytes_per_step"] == pytest.approx((server.leaked - before) / ROUNDS, rel=0.15)


def test_a_forked_child_knows_no_more_of_the_whole_heap(cache, heapscope, ask):
    server = cache("fixed", "oldest", "none")
    heapscope("attach", server.pid)
    server.send(2)
    server.send("fork")
    for _ in range(10):
        server.send(1)
        heapscope("ctl", server.pid, "snapshot")
    assert ask("ctl", server.pid, "stats")["processes"][0]["unrecorded_bytes"] is None
    heapscope("ctl", server.pid, "detach")

    child = f"heapscope.{server.pid}.hsp"
    (process,) = ask("report", child)["processes"]
    assert (process["attached"], process["ending"]) == (True, "detached")
    assert (process["inherited_bytes"], process["preexisting_freed_blocks"]) == (600 * 100, 3000)
    heapscope("check", child, "--max-growth=0")
    heapscope("check", child, "--max-heap=1G", status=2)


class Redis:
    def __init__(self, process, link):
        self.pid, self.link, self.replies = process.pid, link, link.makefile("rb")
        self.chance = random.Random(1)
        self.keys = 100_000

    def add_keys(self, count, sizes):
        """Every request must succeed."""
        for _ in range(count // 50):
            self.keys += 50
            self.link.sendall(b"".join(
                b"SET key:%d %s\r\n" % (self.keys + i, b"v" * self.chance.choice(sizes))
                for i in range(50)))
            assert [self.replies.readline() for _ in range(50)] == [b"+OK\r\n"] * 50


@pytest.fixture
def redis(background):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with socket.socket() as link:

        def start(*options):
            process = background([installed("redis-server"), "--bind", "127.0.0.1", "--port", port,
                                  "--save", "", *options], stdout=DEVNULL)
            wait_until(lambda: link.connect_ex(("127.0.0.1", port)) == 0)
            link.settimeout(60)
            return Redis(process, link)

        yield start


def test_new_keys_make_redis_grow(redis, record, ask):
    server = redis()
    server.add_keys(20_000, [300])
    record(server.pid, lambda: server.add_keys(300, [300]))
    answer = ask("growth")
    assert answer["verdict"] == "growing"
    assert "sds" in answer["causes"][0]["function"]
    # How much a key takes beside its value depends on the version.
    assert 300 * 300 <= answer["bytes_per_step"] <= 300 * 600
    server.add_keys(50, [300])


@pytest.mark.parametrize("policy, sizes", [
    ("allkeys-lru", [300]), ("allkeys-random", range(50, 900))])
def test_redis_at_maxmemory_is_steady(redis, record, ask, policy, sizes):
    server = redis("--maxmemory", "10mb", "--maxmemory-policy", policy)
    server.add_keys(40_000, sizes)
    record(server.pid, lambda: server.add_keys(300, sizes))
    answer = ask("growth")
    assert (answer["verdict"], answer["sites"][0]["pattern"]) == ("steady", "replacement")
    assert ask("growth", "--over-time")["verdict"] == "steady"
    server.add_keys(50, sizes)
