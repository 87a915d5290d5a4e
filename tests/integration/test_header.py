"""valgrind/heapscope.h compiles cleanly everywhere, and reaches whichever host is there."""

import pytest
from harness import PROGRAMS, include_flags

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Wundef", "-Werror"]
SERVED = "48530000 -\n48530002 -\n48530002 step\n48530004 -\n48530001 -\n48530003 -\n42\n"


@pytest.fixture
def preload(program):
    return {"LD_PRELOAD": program("mock_native_host", "-shared", "-fPIC")}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags", ["-fPIE -pie", "-fno-pie -no-pie", "-fno-pie -no-pie -O2 -fuse-ld=gold"]
)
def test_one_binary_runs_with_and_without_a_native_host(run, program, preload, compiler, flags):
    binary = program("every_request", *flags.split(), compiler=compiler)
    assert run([binary]).stdout == "0\n"
    assert run([binary], env=preload).stdout == SERVED


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_shared_library_reaches_the_native_host(run, program, preload, compiler):
    library = program("every_request", "-shared", "-fPIC", "-Wl,-z,defs", compiler=compiler)
    run([compiler, "-no-pie", library, "-o", "linked"])
    assert run(["./linked"]).stdout == "0\n"
    assert run(["./linked"], env=preload).stdout == SERVED


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_static_programs_link_and_run(run, program, compiler, flag):
    assert run([program("every_request", flag, compiler=compiler)]).stdout == "0\n"


def test_nvalgrind_compiles_the_requests_out(run, program, preload):
    binary = program("every_request", "-DNVALGRIND", *STRICT)
    assert run([binary], env=preload).stdout == "0\n"
    assert b"heapscope_native_request" not in binary.read_bytes()


@pytest.mark.parametrize("tool", ["none", "memcheck", "massif"])
def test_other_tools_ignore_the_requests(valgrind, program, tool):
    result = valgrind(program("every_request"), tool=tool)
    assert (result.stdout, result.stderr) == ("0\n", "")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("standard", ["c89", "c17", "c++98", "c++11", "c++20"])
@pytest.mark.parametrize("mode", ["-UNVALGRIND", "-DNVALGRIND"])
def test_there_are_no_warnings(run, compiler, standard, mode):
    language = ["-xc++", "-Wold-style-cast"] if "++" in standard else ["-xc"]
    command = [compiler, *language, f"-std={standard}", mode, *STRICT, "-O2", "-S"]
    assert run([*command, *include_flags(), PROGRAMS / "every_request.c"]).stderr == ""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_guard_restores_the_earlier_state(valgrind, program, compiler):
    binary = program("scoped_recording", "-std=c++98", "-gdwarf-4", *STRICT, compiler=compiler)
    assert valgrind("--record-from-start=no", binary).stdout == "70\n"
