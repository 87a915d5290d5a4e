"""Programs that misuse real libraries: the first cause is the faulty line, with no option."""

import shutil

import pytest
from harness import PROGRAMS, include_flags
from system_programs import LONE_MPI, installed, library_flags

SOURCES = PROGRAMS / "libraries"

# Each program's packages, and the call on its faulty line.
LIBRARIES = {
    "petsc": (["petsc", "mpi-c"], "VecDuplicate"),
    "hdf5": (["hdf5-serial"], "H5Screate_simple"),
    "fftw": (["fftw3"], "fftw_plan_dft_1d"),
    "mpi": (["mpi-c"], "MPI_Comm_dup"),
    "openssl": (["openssl"], "SSL_new"),
    "curl": (["libcurl"], "curl_slist_append"),
    "sqlite": (["sqlite3"], "sqlite3_prepare_v2"),
    "glib": (["glib-2.0"], "g_malloc"),
}


def faulty_line(name):
    (line,) = [number for number, text in enumerate((SOURCES / name).read_text().splitlines(), 1)
               if "/* FAULT */" in text]
    return name, line


def lines_of(causes):
    return [((cause["file"] or "").rpartition("/")[2], cause["line"]) for cause in causes]


@pytest.fixture
def record(heapscope, ask, host):
    """Runs a program, and gives the causes of its growth."""

    def causes(*command):
        heapscope("run", *host, "--record-from-start=no", *command, env=LONE_MPI)
        return ask("growth")["causes"]

    return causes


@pytest.fixture
def build(program):
    def compiled(name, packages, *flags):
        libraries = [flag for package in packages for flag in library_flags(package)]
        return program(f"libraries/{name}", "-O2", *flags, *libraries)

    return compiled


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_faulty_line_is_the_only_cause(record, build, name):
    packages, call = LIBRARIES[name]
    causes = record(build(name, packages), "forget")
    assert lines_of(causes) == [faulty_line(f"{name}.c")]
    # In OpenSSL 3.5 that function ends in a tail call, to one without a name.
    assert causes[0]["via"] == call or (name == "openssl" and causes[0]["via"].startswith("0x"))


@pytest.mark.parametrize("host", ["native"], indirect=True)
@pytest.mark.parametrize("name", LIBRARIES)
def test_without_the_fault_there_is_no_cause(record, build, name):
    assert record(build(name, LIBRARIES[name][0])) == []


def test_a_solver_deeper_than_30_frames_is_charged_to_its_calls(record, build, heapscope, host):
    binary = build("petsc_solver", LIBRARIES["petsc"][0])
    causes = record(binary, "forget")
    name, first = faulty_line("petsc_solver.c")
    assert sorted(lines_of(causes)) == [(name, first + i) for i in range(4)]
    assert causes[0]["via"] == "KSPSolve" and causes[0]["stacks"] > 100
    if host:
        assert None in [cause["line"] for cause in record("--depth=12", binary, "forget")]
        assert "record with a larger --depth" in heapscope("growth").stdout


def test_hdf5s_free_lists_move_the_blame(record, build):
    """docs/causes.md says so, and how to turn them off."""
    causes = record(build("hdf5", ["hdf5-serial"], "-DWITH_FREE_LISTS"), "forget")
    assert causes and faulty_line("hdf5.c") not in lines_of(causes)


@pytest.mark.parametrize("level", [0, 2])
def test_rusts_hash_map(run, heapscope, ask, host, level):
    run([installed("rustc"), "-g", f"-Copt-level={level}", SOURCES / "hash_map.rs"])
    steps = () if host else ("--snapshot-at=hash_map::step",)
    heapscope("run", *host, *steps, "./hash_map", "forget")
    causes = ask("top", "--by", "cause")["rows"][:1] if host else ask("growth")["causes"]
    assert lines_of(causes) == [faulty_line("hash_map.rs")]
    assert causes[0]["function"] == "hash_map::step" and causes[0]["via"].endswith("insert")


@pytest.fixture
def solver_user(run, tmp_path):
    """Builds the library in one folder, and its user in project/."""

    def build(source_folder, library_folder):
        for folder in source_folder, library_folder, "project":
            (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        source = shutil.copy(SOURCES / "solver.c", tmp_path / source_folder)
        library = tmp_path / library_folder / "libsolver.so"
        run(["gcc", "-g", "-shared", "-fPIC", source, "-o", library])
        for name in "solver_user.c", "steps.h":
            shutil.copy(SOURCES / name, tmp_path / "project")
        run(["gcc", "-g", *include_flags(), "project/solver_user.c", library, "-o", "project/sim"])
        return "project/sim"

    return build


def test_a_library_with_lines_under_a_users_prefix(record, solver_user, ask):
    (cause,) = record(solver_user("src/solver", "prefix/lib"))
    assert lines_of([cause]) == [faulty_line("solver_user.c")]
    assert (cause["function"], cause["via"], cause["stacks"]) == ("monitor", "solver_create", 2)
    assert cause["bytes_per_step"] == 108
    for pattern in "libsolver.so", "solver.c", "reserve":
        assert [x["function"] for x in ask("growth", "--own", pattern)["causes"]] == ["reserve"]


def test_a_library_that_is_built_with_the_program_is_its_own(record, solver_user, ask):
    assert [x["function"] for x in record(solver_user("project/solver", "project"))] == ["reserve"]
    for pattern in "libsolver.so", "solver/*":
        assert lines_of(ask("growth", "--library", pattern)["causes"]) == [
            faulty_line("solver_user.c")]
