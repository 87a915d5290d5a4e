"""The man pages, bash completion and CMake package that `make install` gives a user."""

import re
import shlex
from subprocess import PIPE

import pytest

import harness
from harness import SOURCE, configured


def help_of(*command):
    return harness.run([harness.HEAPSCOPE, *command, "--help"]).stdout


def commands():
    return re.findall(r"^  ([a-z]+)  ", help_of(), re.M)


def options_of(command):
    terms = re.findall(r"^ {2,4}(-[-\w,]+)", help_of(command), re.M)
    return {name for term in terms for name in term.split(",")}


def squeezed(text):
    return "".join(text.split())


@pytest.fixture
def man_page(run, prefix):
    def render(name):
        result = run(["groff", "-man", "-ww", "-Tascii", "-P-cbou",
                      prefix / f"share/man/man1/{name}.1"])
        assert result.stderr == ""
        return result.stdout

    return render


def test_every_command_has_an_example_and_a_man_page_with_all_of_its_help(man_page):
    assert {"run", "attach", "report", "resident", "holders", "check"} < set(commands())
    overview = man_page("heapscope")
    for command in commands():
        text, page = help_of(command), man_page(f"heapscope-{command}")
        assert f"heapscope {command}" in text.split("\nExamples:\n")[1]
        assert f"heapscope-{command}(1)" in overview
        for line in text.splitlines():
            words = line.removeprefix("Usage:").rstrip(":.")
            assert squeezed(words).lower() in squeezed(page).lower(), command


@pytest.fixture
def complete(run, prefix):
    """complete("heapscope to") gives what Tab offers there."""

    def offers(line):
        current = re.split(r"[ =]", line)[-1]
        script = f"""
            . {prefix}/share/bash-completion/completions/heapscope
            COMP_LINE={shlex.quote(line)} COMP_POINT={len(line)}
            _heapscope heapscope {shlex.quote(current)}
            printf '%s\\n' "${{COMPREPLY[@]}}" """
        result = run(["bash", "-c", script], env={"PATH": f"{prefix}/bin:/usr/bin:/bin"})
        assert result.stderr == ""
        return set(result.stdout.splitlines()) - {""}

    return offers


def test_completion_offers_every_command_and_option(complete):
    assert complete("heapscope ") == {*commands(), "--help", "--version"}
    for command in commands():
        offered = {name.rstrip("=") for name in complete(f"heapscope {command} -")}
        assert offered == options_of(command) | {"--help"}


@pytest.mark.parametrize("line, expected", [
    ("run --record-f", {"--record-from-start="}),
    ("run --time-unit=", {"i", "ms", "B"}),
    ("run --profile-file=n", {"none", "new run.hsp"}),
    ("run --depth=", set()),
    ("run --depth=3 printen", {"printenv"}),
    ("run ./sim --de", set()),
    ("run ./sim n", {"new run.hsp"}),
    ("export --format c", {"callgrind", "csv"}),
    ("export -f p", {"pprof"}),
    ("top --by=l", {"line", "library"}),
    ("top --at f", {"first", "final"}),
    ("res", {"resident"}),
    ("ho", {"holders"}),
    ("att", {"attach"}),
    ("attach 1 --inspect=", {"yes", "no"}),
    ("attach 1 --for ", set()),
    ("check --baseline-of r", {"recorded", "resident"}),
    ("holders --ignore-file n", {"new run.hsp"}),
    ("top --by r", {"root"}),
    ("top --kind ", {"heap", "mapping", "stack"}),
    ("report --json n", {"new run.hsp"}),
    ("ctl --timeout 5s 1 ", {"start", "stop", "snapshot", "stats", "release", "detach", "inspect"}),
])
def test_completion_of_values_and_operands(complete, tmp_path, line, expected):
    (tmp_path / "new run.hsp").touch()
    assert complete(f"heapscope {line}") == expected


def test_completion_offers_the_pid_of_a_process_in_native_mode(complete, background):
    if not harness.built_with("NATIVE"):
        pytest.skip("built without native mode")
    process = background([harness.HEAPSCOPE, "run", "--native", "sh", "-c", "echo $$; read line"],
                         stdin=PIPE, stdout=PIPE)
    pid = str(int(process.stdout.readline()))
    assert pid in complete("heapscope ctl ")
    assert pid in complete("heapscope attach ")


def test_the_ctest_example_gates_on_growth(run, prefix):
    def ctest(budget, status):
        run(["cmake", "-S", SOURCE / "examples/ctest", "-B", "a 100% build",
             f"-DCMAKE_PREFIX_PATH={prefix}", f"-DGROWTH_BUDGET={budget}"])
        run(["cmake", "--build", "a 100% build"])
        return run(["ctest", "--test-dir", "a 100% build", "--verbose"], status=status).stdout

    assert "record_residual" in ctest(0, status=8)
    assert "100% tests passed" in ctest(32, status=0)


def test_cmake_links_the_library_and_checks_the_version(run, prefix, tmp_path):
    major = int(configured("VERSION").split(".")[0])
    (tmp_path / "main.c").write_text(
        "#include <libheapscope.h>\n#include <stdlib.h>\n"
        "int main(void) { return !malloc(100) || heapscope_recorded_bytes() != 100; }\n")
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(heapscope {major + 1} QUIET)
        message(STATUS "too new: ${{heapscope_FOUND}}")
        find_package(heapscope REQUIRED)
        add_executable(user main.c)
        target_link_libraries(user heapscope::library)
        enable_testing()
        heapscope_add_test(NAME within COMMAND user MAX_PEAK 100)
        heapscope_add_test(NAME over COMMAND user MAX_PEAK 99)
        heapscope_add_test(NAME program_fails COMMAND false MAX_PEAK 1G)""")
    assert "too new: 0" in run(["cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={prefix}"]).stdout
    run(["cmake", "--build", "build"])
    output = run(["ctest", "--test-dir", "build"], status=8).stdout
    assert dict(re.findall(r"Test +#\d: (\w+) [. *]+(\w+)", output)) == {
        "within": "Passed", "over": "Failed", "program_fails": "Failed"}


def test_the_debian_package_has_the_projects_version():
    changelog = (SOURCE / "debian/changelog").read_text()
    assert changelog.startswith(f"heapscope ({configured('VERSION')})")
