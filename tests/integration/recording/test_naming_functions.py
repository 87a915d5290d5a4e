"""The addresses in a profile, and the options that take back what the reports print."""

import re
import shutil

import harness
import pytest
from hosts import needs_triggers
from system_programs import installed


def calls(path, caller, callee):
    """The address of the last byte of each such call, by objdump."""
    listing = harness.run(["objdump", "-d", "--wide", f"--disassemble={caller}", path]).stdout
    found = re.findall(rf"^ *(\w+):\t([\w ]+)\t(?:call|bl).*<{callee}\b", listing, re.MULTILINE)
    return [int(start, 16) + len(code.replace(" ", "")) // 2 - 1 for start, code in found]


def entry(path, function):
    symbols = harness.run(["nm", path]).stdout
    return int(re.search(rf"^(\w+) . {function}$", symbols, re.MULTILINE)[1], 16)


@pytest.fixture
def strip(run, tmp_path):
    def copy_without_symbols(path, name):
        run(["strip", "-o", name, path])
        return tmp_path / name

    return copy_without_symbols


@pytest.mark.parametrize("flags", [("-pie", "-fPIE"), ("-no-pie",)])
@pytest.mark.parametrize("linked", [False, True])
def test_addresses_are_the_object_files(record, program, plugins, strip, flags, linked):
    plugin = plugins["plugin_alpha"]
    built = program("call_sites", *flags, *(("-Wl,--no-as-needed", plugin) if linked else ()))
    binary = built if linked else strip(built, "stripped")
    profile = record(binary, plugin).profile
    assert profile.keys["addresses"] == "object"
    for loaded, path, caller, callee in [
            (binary, built, "wrapper", "malloc"), (binary, built, "main", "wrapper"),
            (binary, built, "outside_text", "malloc"), (plugin, plugin, "plugin_alpha", "malloc")]:
        (address,) = calls(path, caller, callee)
        assert (str(loaded), address) in profile.addresses, caller


def test_the_tools_massif_file_has_massifs_addresses(valgrind, program, tmp_path):
    found = []
    for tool in "heapscope", "massif":
        valgrind("--massif-out-file=out", "--detailed-freq=1", program("call_sites"), tool=tool)
        found.append(set(re.findall(r"0x\w+: \w+", (tmp_path / "out").read_text())))
    assert found[0] == found[1] and len(found[0]) == 4


@pytest.mark.parametrize("suffix", ["", " (in my prog)"])
def test_alloc_fn_and_ignore_fn_take_addresses(record, program, strip, suffix):
    built = program("call_sites")
    (wrapped,) = calls(built, "wrapper", "malloc")
    (ignored,) = calls(built, "outside_text", "malloc")
    binary = strip(built, "my prog")
    options = f"--alloc-fn={wrapped:#x}{suffix}", f"--ignore-fn={ignored:#x}{suffix}"
    recording = record(*options, binary)
    assert recording.profile.final.total() == 300 and "never matched" not in recording.messages
    assert (str(binary), wrapped) not in recording.profile.addresses
    assert (str(binary), *calls(built, "main", "wrapper")) in recording.profile.addresses


@pytest.mark.parametrize("name, left", [("libplug.so", None), ("call_sites", 1000)])
def test_an_address_holds_only_in_the_object_named(record, program, plugins, tmp_path, name, left):
    plugin = shutil.copy(plugins["plugin_alpha"], tmp_path / "libplug.so.1.2")
    (address,) = calls(plugin, "plugin_alpha", "malloc")
    recording = record(f"--ignore-fn={address:#x} (in {name})", program("call_sites"), plugin)
    assert recording.profile.final.by_function().get("plugin_alpha") == left


@pytest.mark.parametrize("stripped", [False, True])
@needs_triggers
def test_triggers_take_addresses(record, program, strip, stripped):
    built = program("call_sites")
    binary = strip(built, "call_sites") if stripped else built
    (outer,), (inner,) = calls(built, "main", "wrapper"), calls(built, "wrapper", "malloc")
    at_call, at_entry = (f"{x:#x} (in call_sites)" for x in (inner, entry(built, "wrapper")))
    recording = record(f"--start-at={outer:#x} (in call_sites)",
                       f"--snapshot-at={at_call}", f"--snapshot-at={at_entry}", binary)
    assert [(state.name, state.total()) for state in recording.profile.requested] == [
        (name, size) for size in (0, 100, 200) for name in (at_entry, at_call)]
    assert recording.profile.final.total() == 300 and recording.warnings == ""


@needs_triggers
def test_a_trigger_ignores_the_last_byte_of_what_is_no_call(record, program):
    binary = program("call_sites")
    address = entry(binary, "main") - 1
    recording = record(f"--stop-at={address:#x} (in call_sites)", binary)
    assert "never matched: no call or function at that address ran" in recording.messages
    assert recording.profile.final.total() == 307


@pytest.fixture(params=["legacy", "v0", "legacy.llvm.123", "v0.llvm.123"])
def rust_program(request, run, tmp_path):
    rustc = installed("rustc")
    mangling, dot, ending = request.param.partition(".")
    # Only a nightly compiler can be asked for the legacy mangling, and not all default to it.
    flags = ["-Zunstable-options", f"-Csymbol-mangling-version={mangling}"]
    run([rustc, *flags, harness.PROGRAMS / "fill.rs"], env={"RUSTC_BOOTSTRAP": 1})
    (symbol,) = re.findall(r"\S*4fill4fill\S*", run(["nm", "fill"]).stdout)
    # The compiler adds the ending only where it happens to split a crate.
    run(["objcopy", f"--redefine-sym={symbol}={symbol}{dot}{ending}", "fill"])
    return tmp_path / "fill"


def holders(profile, size):
    return [name for name, held in profile.final.by_function().items() if held == size]


def skip_without_rust_names(host):
    if host and not harness.built_with("NATIVE_RUST_NAMES"):
        pytest.skip("built without libiberty")


def test_rust_names(record, host, rust_program):
    skip_without_rust_names(host)
    recording = record("--alloc-fn=fill::fill", rust_program)
    (caller,) = holders(recording.profile, 24000)
    assert "main" in caller and "never matched" not in recording.messages


def test_rust_names_as_the_profile_holds_them(record, rust_program):
    profile = record(rust_program).profile
    (name,) = holders(profile, 24000)
    profile.path.unlink()
    assert holders(record(f"--ignore-fn={name}", rust_program).profile, 24000) == []


@needs_triggers
def test_triggers_take_rust_names(record, host, rust_program):
    skip_without_rust_names(host)
    assert len(record("--snapshot-at=fill::fill", rust_program).profile.requested) == 3


@pytest.mark.parametrize("name", ["model::scaled", "__model_MOD_scaled"])
def test_fortran_names(record, host, program, name):
    has_triggers = not host or harness.built_with("NATIVE_TRIGGERS")
    trigger = (f"--snapshot-at={name}",) if has_triggers else ()
    profile = record(f"--alloc-fn={name}", *trigger, program("module_procedure")).profile
    assert holders(profile, 24000) == ["MAIN__"] and len(profile.requested) == 3 * len(trigger)


def test_warns_of_a_function_that_never_matched(record, program):
    recording = record("--alloc-fn=wrapper", "--alloc-fn=wrap*", "--alloc-fn=missing",
                       "--alloc-fn=operator new(unsigned long)", "--ignore-fn=outside_text",
                       "--ignore-fn=0x1", program("call_sites"))
    assert re.findall(r"(\S+) never matched", recording.messages) == [
        "--alloc-fn=missing", "--ignore-fn=0x1"]
    assert recording.profile.notes == ["unmatched-function"] * 2


def test_a_script_and_its_helpers_do_not_warn(record, program):
    script = f"cat /dev/null; {program('call_sites')}; true"
    recording = record("--trace-children=yes", "--alloc-fn=wrapper", "sh", "-c", script)
    assert len(recording.profiles) >= 3 and "never matched" not in recording.messages
