"""Finding the system's programs and libraries, and keeping its MPI on this machine."""

import importlib.util
import os
import shutil
from pathlib import Path
from typing import NoReturn

import harness
import pytest

LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    # It can reach no other host, and needs no ssh.
    "OMPI_MCA_plm_rsh_agent": "false",
    # The same for Open MPI 5.
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "PRTE_MCA_plm_ssh_agent": "false",
    "MPIEXEC_TIMEOUT": 100,
}

# For a program that is started without mpirun.
LONE_MPI = {"OMPI_MCA_btl": "self", "OMPI_MCA_pml": "ob1", "OMPI_MCA_ess_singleton_isolated": 1,
            "OMPI_MCA_oob_tcp_if_include": "lo", "OMP_NUM_THREADS": 1}


def missing(name: str) -> NoReturn:
    """CI installs all that the tests need, so there a skip would hide that a test never runs."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{name} is not installed", pytrace=False)
    pytest.skip(f"{name} is not installed", allow_module_level=True)


def installed(name: str, *more_folders: str) -> str:
    path = shutil.which(name, path=":".join([os.environ["PATH"], "/usr/sbin", *more_folders]))
    return path or missing(name)


def write_local_mpirun(folder: Path, name: str = "mpirun") -> Path:
    """A mpirun in a network of its own, as no setting keeps Open MPI 5 to the loopback address."""
    path = folder / "mpirun"
    inside = 'ip link set lo up && exec "$0" "$@"'
    path.write_text(f"#!/bin/sh\nPATH=$PATH:/usr/sbin exec unshare --map-root-user --net "
                    f"sh -c '{inside}' {installed(name)} \"$@\"\n")
    path.chmod(0o755)
    return path


def require_module(name: str) -> None:
    """For the head of a test file that imports it."""
    if not importlib.util.find_spec(name):
        missing(name)


def library_flags(package: str) -> list[str]:
    found = harness.run(["pkg-config", "--cflags", "--libs", package], status=None)
    return str(found.stdout).split() or missing(package)
