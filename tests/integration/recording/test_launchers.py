"""The ranks of a job share a run and know the job's size, and no two jobs share one."""

import pty
import shlex
import socket

import profile_reader
import pytest
from hosts import native_only
from system_programs import LOCAL_MPI, installed, write_local_mpirun

SLURM_SHELL = {"SLURM_JOB_ID": 77, "SLURM_PROCID": 0, "SLURM_NTASKS": 8, "SLURM_STEP_NUM_TASKS": 8}
PTY_STEP = {**SLURM_SHELL, "SLURM_STEP_ID": 0, "SLURM_PTY_PORT": 40000}
PMIX_PTY_STEP = {**PTY_STEP, "PMIX_RANK": 0, "PMIX_NAMESPACE": "slurm.pmix.77.0"}
SLURM_TASK = "SLURM_JOB_ID=77 SLURM_STEP_ID={job} SLURM_PROCID={rank} SLURM_STEP_NUM_TASKS=2"
LAUNCHERS = {
    "intel": "I_MPI_HYDRA_UUID=636e0000-{job} PMI_RANK={rank} PMI_SIZE=2 MPI_LOCALNRANKS=1",
    "flux": "FLUX_JOB_ID=ƒ3ET{job} FLUX_TASK_RANK={rank} FLUX_JOB_SIZE=2",
    "pals": "PALS_APID=5c1e-{job} PALS_RANKID={rank} PMI_RANK={rank} PMI_SIZE=2",
    "open-mpi-with-one-pid": "OMPI_COMM_WORLD_RANK={rank} OMPI_COMM_WORLD_SIZE=2 PMIX_NAMESPACE=9 "
                             "OMPI_MCA_orte_precondition_transports=5aa9-{job}",
    "slurm": SLURM_TASK,
    "slurm-pmix": SLURM_TASK + " PMIX_RANK={rank} PMIX_NAMESPACE=slurm.pmix.77.{job}",
    "slurm-cray": SLURM_TASK + " PALS_RANKID={rank} PALS_APID=77.{job} PMI_JOBID=77",
}


def jobs(folder):
    """For each run, the rank and the job's size of each process."""
    runs = {}
    for keys in (profile_reader.read(path).keys for path in folder.glob("*.hsp")):
        runs.setdefault(keys["run"], []).append((keys.get("rank"), keys.get("job_size")))
    return [sorted(processes) for processes in runs.values()]


TWO_JOBS = [[("0", "2"), ("1", "2")]] * 2


@native_only
@pytest.mark.parametrize("outer", [{}, PMIX_PTY_STEP], ids=["alone", "in-slurm-shell"])
@pytest.mark.parametrize("launcher", LAUNCHERS)
def test_ranks_without_a_common_parent(run, host_command, tmp_path, launcher, outer):
    for job in 1, 2:
        for rank in 0, 1:
            variables = LAUNCHERS[launcher].format(job=job, rank=rank).split()
            if launcher == "slurm":
                outer = PTY_STEP if outer else {}
            # The shell stands for the launcher's daemon on each host.
            command = ["sh", "-c", '"$@"; :', "sh", "env", *variables, *host_command("true")]
            run(command, env=outer)
    assert jobs(tmp_path) == TWO_JOBS


@pytest.mark.parametrize("step", [{"ENVIRONMENT": "BATCH"}, {"SLURM_STEP_ID": 4294967290}])
def test_commands_in_a_slurm_allocation_are_runs_of_their_own(record, step):
    for _ in range(2):
        recording = record("true", env={**SLURM_SHELL, **step})
    assert jobs(recording.folder) == [[("0", None)]] * 2


@native_only
def test_commands_in_a_job_of_one_task_are_runs_of_their_own(record):
    for _ in range(2):
        recording = record("true", env={**PTY_STEP, "SLURM_STEP_NUM_TASKS": 1})
    assert jobs(recording.folder) == [[("0", "1")]] * 2


@pytest.mark.parametrize("step", [PTY_STEP, PMIX_PTY_STEP], ids=["plain", "pmix"])
@pytest.mark.parametrize(("shell", "expected"), [("-ic", [[("0", None)] * 2] * 2),
                                                 ("-c", [[("0", "8")] * 4])])
def test_shell_of_srun_pty(run, host_command, tmp_path, step, shell, expected):
    """A script on the terminal is a task. The program that `setsid` runs has left the terminal."""
    command = shlex.join(map(str, host_command("--trace-children=yes", "--only-process=true",
                                               "sh", "-c", "/bin/true; setsid -w /bin/true")))
    master, terminal = pty.openpty()
    with open(master), open(terminal):
        run(["setsid", "-wc", "bash", "--norc", shell, f"{command}; {command}; :"],
            env=step, stdin=terminal, stderr=terminal)
    assert jobs(tmp_path) == expected


@native_only
@pytest.mark.parametrize("variables", [{"PMI_SIZE": 4}, {"PMI_RANK": 4, "PMI_SIZE": 4},
                                       {"PMI_RANK": 0, "SLURM_STEP_NUM_TASKS": 4}])
def test_size_that_is_not_the_ranks_own_is_left_out(record, variables):
    assert "job_size" not in record("true", env=variables).profile.keys


@pytest.fixture
def launch_twice(run, host_command, tmp_path):
    def launch(*launcher, env):
        for _ in range(2):
            run([*launcher, "-n", 2, *host_command("true")], env={**LOCAL_MPI, **env})
        return jobs(tmp_path)

    return launch


@pytest.mark.parametrize("outer", [{}, PMIX_PTY_STEP], ids=["alone", "in-slurm-shell"])
@pytest.mark.parametrize("places", ["-launcher ssh -hosts 127.0.0.1",
                                    "-launcher fork -hosts 127.0.0.1,127.0.0.2"])
def test_mpich_with_a_fixed_port(launch_twice, places, outer):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    launcher = [installed("mpirun.mpich"), "-rmk", "user", "-iface", "lo", *places.split()]
    assert launch_twice(*launcher, env={**outer, "MPIEXEC_PORT_RANGE": f"{port}:{port + 9}"}) == (
        TWO_JOBS)


@native_only
def test_mpich_on_two_hosts(launch_twice, tmp_path):
    ssh = tmp_path / "local-ssh"
    ssh.write_text('#!/bin/sh\nshift 2\nexec sh -c "$*"\n')
    ssh.chmod(0o755)
    launcher = [installed("mpirun.mpich"), "-iface", "lo", "-hosts", "127.0.0.1,127.0.0.2"]
    assert launch_twice(*launcher, "-launcher", "ssh", "-launcher-exec", ssh, env={}) == TWO_JOBS


@native_only
def test_open_mpi(launch_twice, tmp_path):
    assert launch_twice(write_local_mpirun(tmp_path, "mpirun.openmpi"), env={}) == TWO_JOBS
