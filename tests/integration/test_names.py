"""Reports name code as its authors wrote it, and options take those names back."""

import re

import pytest
from harness import PROGRAMS
from profile_writer import ProfileWriter
from system_programs import installed


def first_row(ask, *options):
    row = ask("top", *options)["rows"][0]
    return row["function"], row["flat_bytes"]


@pytest.mark.parametrize("flags", [(), ("-g",), ("-g", "-O")])
@pytest.mark.parametrize("mangling", ["legacy", "v0"])
def test_rust(run, heapscope, ask, host, mangling, flags):
    run([installed("rustc"), "-Zunstable-options", f"-Csymbol-mangling-version={mangling}", *flags,
         PROGRAMS / "fill.rs"], env={"RUSTC_BOOTSTRAP": 1})
    heapscope("run", *host, "./fill")
    assert first_row(ask) == ("fill::fill", 24000)
    assert first_row(ask, "--alloc-fn", "fill::fill")[0].endswith("main")


def test_fortran(heapscope, ask, host, program):
    heapscope("run", *host, program("module_procedure"))
    assert first_row(ask) == ("model::scaled", 24000)
    assert "model::scaled" in heapscope("export", "--format", "folded").stdout
    for name in "model::scaled", "__model_MOD_scaled":
        assert first_row(ask, "--alloc-fn", name) == ("MAIN__", 24000)


@pytest.mark.parametrize("stored, name", [
    ("_ZN4fill4fill17h0123456789abcdefE.llvm.12345", "fill::fill"),
    ("_RNvCs1234_4fill4fill.llvm.12345", "fill::fill"),
    ("fill::fill::h0123456789abcdef", "fill::fill"),
    ("mesh::Grid$LT$T$GT$::push::h0123456789abcdef", "mesh::Grid<T>::push"),
    ("__model_MOD_scaled.constprop.0", "model::scaled"),
    ("_Rubbish", "_Rubbish")])
def test_the_spellings_of_old_profiles(ask, tmp_path, stored, name):
    writer = ProfileWriter()
    writer.allocate(writer.site(stored, "main"), 8)
    writer.snapshot()
    writer.save(tmp_path / "heapscope.1.hsp")
    assert first_row(ask) == (name, 8)


def test_readers_take_back_the_addresses_that_they_print(run, heapscope, ask, host, program):
    built = program("call_sites")
    run(["strip", "-o", "stripped", built])
    heapscope("run", *host, "./stripped")
    printed, address = re.search(r"((0x\w+) \(in stripped\))", heapscope("top").stdout).groups()
    assert run(["addr2line", "-fe", built, address]).stdout.startswith("wrapper\n")
    assert f"largest {printed} 300 B" in heapscope("watch", "--count", 1).stdout
    for pattern in address, printed:
        assert ask("top", "--focus", pattern)["selected"] == 300
        assert ask("top", "--ignore", pattern)["selected"] == 7
        assert ask("top", "--function", pattern)["callers"][0]["cum_bytes"] == 300
        assert ask("top", "--alloc-fn", pattern)["rows"][0]["address"] != address
