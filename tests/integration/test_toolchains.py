"""Compilers, linkers and flags, in both modes.

Each cell names the guilty line, or else says what is missing and which flag mends it.
"""

import itertools
import json
import re

import pytest

from harness import PROGRAMS, SOURCE, built_with, include_flags

FOLDER = PROGRAMS / "toolchains"
CLIENT = SOURCE / "heapscope/client"
SOURCES = {
    "gcc": [FOLDER / "noise.c", FOLDER / "creep.c"],
    "clang++": ["-x", "c++", FOLDER / "noise.c", FOLDER / "creep.c"],
    "gfortran": [f"-I{SOURCE}", CLIENT / "libheapscope.c", CLIENT / "heapscope.f90",
                 FOLDER / "creep.f90"],
}
LINKERS = ["bfd", "gold", "lld", "mold"]
FLAGS = {"plain": [], "lto": ["-flto"], "split": ["-gsplit-dwarf"], "zstd": []}
# lld cannot load GCC's plug-in for link-time optimisation.
CELLS = [(compiler, linker, flags)
         for compiler, linker, flags in itertools.product(SOURCES, LINKERS, FLAGS)
         if compiler == "clang++" or (linker, flags) != ("lld", "lto")]


def guilty_line(source):
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith("guilty"))


@pytest.mark.parametrize("compiler, linker, flags", CELLS)
def test_no_cell_is_silently_wrong(run, heapscope, compiler, linker, flags):
    run([compiler, "-g", "-O2", f"-fuse-ld={linker}", *FLAGS[flags], *include_flags(),
         *SOURCES[compiler], "-o", "creep"])
    if flags == "zstd":
        # Not every linker has the option.
        run(["objcopy", "--compress-debug-sections=zstd", "creep"])
    source = SOURCES[compiler][-1]
    for mode in [(), ("--native",)] if built_with("NATIVE") else [()]:
        heapscope("run", *mode, "--record-from-start=no", "--profile-file=cell.hsp", "./creep")
        result = heapscope("growth", "cell.hsp", "--json")
        [cause] = json.loads(result.stdout)["causes"]
        assert cause["bytes_per_step"] == 40, mode
        function = re.search(r"(\w+)(\(.*\))?$", cause["function"])[1]
        if cause["line"]:
            assert (cause["file"], cause["line"]) == (str(source), guilty_line(source)), mode
        if not cause["line"] or function != "remember":
            # Without debug information, an inlined function goes by the one that holds its code.
            assert function in ("remember", "advance", "creep", "MAIN__", "main"), mode
            assert re.search(r"warning: .* (-g|-f|-Wl|--compress)", result.stderr), (mode, cause)
