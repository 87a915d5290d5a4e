"""Gives the tests the same surroundings, however they were started.

A process inherits its environment, ignored and blocked signals, the umask and limits. Each of these
can change what heapscope or a test program does, as `nohup` does by ignoring SIGHUP.
"""

import os
import resource
import signal
from pathlib import Path

# These say what to test, where the system's programs are, or how they can run on this processor.
KEPT_NAMES = ("PATH", "LD_LIBRARY_PATH", "CI", "HEAPSCOPE_BUILD", "HEAPSCOPE_READER",
              "HEAPSCOPE_TEST_OPTIONS", "RUSTUP_HOME", "CARGO_HOME")
KEPT_PREFIXES = ("PYTEST_", "PKG_CONFIG_", "QEMU_", "OPENBLAS_")

SOFT_LIMITS = {resource.RLIMIT_CORE: 0, resource.RLIMIT_STACK: 8 << 20,
               resource.RLIMIT_NOFILE: 1024}


def reset_environment(folder: Path) -> None:
    """`folder` becomes the home, so that no ~/.valgrindrc is read, and takes temporary files."""
    for name, default in (("RUSTUP_HOME", ".rustup"), ("CARGO_HOME", ".cargo")):
        os.environ.setdefault(name, str(Path.home() / default))
    for name in list(os.environ):
        if name not in KEPT_NAMES and not name.startswith(KEPT_PREFIXES):
            del os.environ[name]
    os.environ.update(HOME=str(folder), TMPDIR=str(folder), LANG="C.UTF-8")


def reset_signals() -> None:
    """A handler that does nothing ignores a signal too, but a child does not inherit it."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number in signal.valid_signals():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])


def reset_limits() -> None:
    os.umask(0o022)
    for kind, soft in SOFT_LIMITS.items():
        _, hard = resource.getrlimit(kind)
        allowed = soft if hard == resource.RLIM_INFINITY else min(soft, hard)
        resource.setrlimit(kind, (allowed, hard))


def reset(folder: Path) -> None:
    reset_environment(folder)
    reset_signals()
    reset_limits()
