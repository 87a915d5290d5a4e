"""Finding the system's programs and libraries, and keeping its MPI on this machine."""

import os
import shutil

import harness
import pytest

LOCAL_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "MPIEXEC_TIMEOUT": 100,
}

# For a program that is started without mpirun.
LONE_MPI = {"OMPI_MCA_btl": "self", "OMPI_MCA_pml": "ob1", "OMPI_MCA_ess_singleton_isolated": 1,
            "OMPI_MCA_oob_tcp_if_include": "lo", "OMP_NUM_THREADS": 1}


def installed(name: str, *more_folders: str) -> str:
    path = shutil.which(name, path=":".join([os.environ["PATH"], "/usr/sbin", *more_folders]))
    return path or pytest.skip(f"{name} is not installed")


def library_flags(package: str) -> list[str]:
    found = harness.run(["pkg-config", "--cflags", "--libs", package], status=None)
    return str(found.stdout).split() or pytest.skip(f"{package} is not installed")
