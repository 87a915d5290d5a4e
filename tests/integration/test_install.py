"""What `make install` and `make register` give a user: the tool, the library and the module."""

import json
import os
import sys
from pathlib import Path

import harness
import pytest
from harness import PROGRAMS, SOURCE, configured, make

MAIN_LOOP_ONLY = ["--record-from-start=no", "--disable-auto-snapshots=yes"]


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture
def snapshots(heapscope):
    def read():
        (process,) = json.loads(heapscope("report", "--json").stdout)["processes"]
        return [(snapshot["name"], snapshot["bytes"]) for snapshot in process["snapshots"]]

    return read


def test_install_stays_inside_the_prefix_and_uninstall_undoes_it(tmp_path):
    output = make("install", f"DESTDIR={tmp_path}", "prefix=/opt/h").stdout
    assert {path.parts[:2] for path in files_under(tmp_path)} == {("opt", "h")}
    assert "make register" in output.strip().splitlines()[-2]
    assert "export VALGRIND_LIB=/opt/h/libexec/heapscope" in output.strip().splitlines()[-1]
    make("uninstall", f"DESTDIR={tmp_path}", "prefix=/opt/h")
    assert files_under(tmp_path) == set()


def test_the_installed_command_uses_the_installed_tool(run, prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix / "bin/heapscope")
    result = run(["./link", "run", "printenv", "VALGRIND_LIB"])
    assert result.stdout == f"{prefix}/libexec/heapscope\n"


@pytest.mark.parametrize("tool, output", [("heapscope", "70\n"), ("massif", "0\n")])
def test_the_tool_folder_is_a_complete_valgrind_lib(run, program, prefix, tool, output):
    options = MAIN_LOOP_ONLY if tool == "heapscope" else []
    command = [configured("VALGRIND"), f"--tool={tool}", *options, program("scoped_recording")]
    assert run(command, env={"VALGRIND_LIB": prefix / "libexec/heapscope"}).stdout == output


def test_register_and_unregister_on_a_copy_of_valgrinds_folder(run, program, prefix, tmp_path):
    copy = tmp_path / "valgrind"
    copy.mkdir()
    for path in Path(configured("VALGRIND_TOOLDIR")).iterdir():
        if "heapscope" not in path.name:
            (copy / path.name).symlink_to(path)
    before = files_under(copy)
    places = [f"prefix={prefix}", f"VALGRIND_TOOLDIR={copy}"]
    command = [configured("VALGRIND"), "--tool=heapscope", "--record-from-start=no"]
    command.append(program("scoped_recording"))

    run(command, env={"VALGRIND_LIB": copy}, status=1)
    make("register", *places)
    make("register", *places)
    assert run(command, env={"VALGRIND_LIB": copy}).stdout == "70\n"
    make("unregister", *places)
    assert files_under(copy) == before


def test_pkg_config_gives_what_a_program_needs(run, prefix):
    found = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    flags = run(["pkg-config", "--cflags", "--libs", "heapscope"], env=found).stdout.split()
    assert f"-I{prefix}/include" in flags and "-lheapscope" in flags
    run(["gcc", PROGRAMS / "every_request.c", *flags])
    assert run(["./a.out"], env={"LD_LIBRARY_PATH": prefix / "lib"}).stdout == "0\n"


def test_fortran_allocate_is_charged_to_its_line(run, heapscope, prefix, snapshots):
    sources = [prefix / "include/heapscope.f90", PROGRAMS / "fortran_creep.f90"]
    run(["gfortran", "-g", "-std=f2003", *sources, prefix / "lib/libheapscope.a"])
    assert run(["./a.out"]).stdout == "0 F\n"
    assert heapscope("run", *MAIN_LOOP_ONLY, "./a.out").stdout == "240 T\n"
    assert snapshots() == [("step", 40 * step) for step in range(6)]
    site = json.loads(heapscope("growth", "--json").stdout)["sites"][0]
    assert "allocate(history" in sources[1].read_text().splitlines()[site["line"] - 1]
    assert site["bytes_per_step"] == 40


def test_python_drives_the_library_through_ctypes(heapscope, prefix, snapshots):
    script = f"""if True:
        import ctypes
        library = ctypes.CDLL("{prefix}/lib/libheapscope.so")
        kept = [library.heapscope_start_recording()]
        for _ in range(3):
            library.heapscope_take_named_snapshot(b"step")
            kept.append(bytes(1000000))
        print(kept[0], library.heapscope_stop_recording())"""
    result = heapscope("run", *MAIN_LOOP_ONLY, os.path.realpath(sys.executable), "-Sc", script)
    assert result.stdout == "0 1\n"
    assert [(name, size // 1000000) for name, size in snapshots()] == [
        ("step", step) for step in range(3)
    ]


def test_the_example_creeps_where_it_says(run, heapscope):
    source = SOURCE / "examples/creep.cpp"
    run(["g++", "-g", "-O2", *harness.include_flags(), source])
    heapscope("run", *MAIN_LOOP_ONLY, "./a.out", "12")
    growth = json.loads(heapscope("growth", "--json").stdout)
    assert (growth["verdict"], growth["bytes_per_step"]) == ("growing", 32)
    assert "record_residual" in growth["sites"][0]["function"]
