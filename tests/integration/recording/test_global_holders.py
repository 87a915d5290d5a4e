"""Global and thread-local variables as the roots of blocks, and the names of blocks' classes."""

import random
import shutil
import socket
import struct
from pathlib import Path
from subprocess import PIPE

import harness
import profile_reader
import pytest
from harness import PROGRAMS, SOURCE
from system_programs import LONE_MPI, installed

CLIENT = SOURCE / "heapscope/client"
SHARED = ("-shared", "-fPIC")

GLOBALS = {
    "take_for_vector": "model::history",
    "take_for_map": "model::index",
    "take_for_file_static": "file_static",
    "take_for_function_static": "remember(void*)::last",
    "take_for_member": "model::Pool<int>::spare",
    "take_for_alias": "aliased",
}
CLASSES = {
    "take_for_plain": "model::Plain",
    "take_for_diamond": "model::Diamond",
    "take_for_local_class": "(anonymous namespace)::Local",
    "take_for_record": "",
}


def holders_in(recording):
    """Of the first process."""
    (inspection,) = recording.profiles[0].inspections
    return inspection.holders


def roots_of(holders, function):
    return {(x.root.kind, x.root.name, Path(x.root.object).name) for x in holders.of(function)}


def classes_in(holders):
    """For each function, the class of the block that points to its block."""
    return {function: holders.of(function)[0].path[-2].class_name for function in CLASSES}


@pytest.mark.parametrize("compiler, flags", [
    ("g++", ()),
    ("g++", ("-O2", "-fno-pie", "-no-pie", "-fno-rtti")),
    ("g++", ("-O2", "-flto", "-flto-partition=max", "-fuse-ld=gold", "-fno-ipa-icf")),
    ("clang++", ("-O2", "-fuse-ld=lld")),
])
def test_cxx_variables_and_classes(record, program, compiler, flags):
    for linker in (flag.replace("-fuse-ld=", "ld.") for flag in flags if "use-ld" in flag):
        installed(linker)
    path = program("global_holders", "-pthread", "-std=c++17", *flags, compiler=installed(compiler))
    holders = holders_in(record(path))
    for function, name in GLOBALS.items():
        assert roots_of(holders, function) == {("global", name, path.name)}
    assert sum(x.blocks for x in holders.of("take_for_map")) == 20
    for function in "take_for_main_thread", "take_for_other_thread":
        assert roots_of(holders, function) == {("thread-local", "model::scratch", path.name)}
    assert holders.of("take_for_main_thread")[0].root.is_main_thread
    assert holders.of("take_for_other_thread")[0].root.thread_name == "worker"
    assert roots_of(holders, "take_for_key") == {("thread-local", "", "")}
    assert classes_in(holders) == CLASSES


def strip(run, path):
    """Leaves a copy in the test's folder, with its symbols in a debug file beside it."""
    run(["objcopy", "--only-keep-debug", path, f"{path.name}.debug"])
    run(["objcopy", "--strip-all", f"--add-gnu-debuglink={path.name}.debug", path, path.name])
    return f"./{path.name}"


@pytest.mark.parametrize("flags", [(), ("-fno-pie", "-no-pie")])
def test_a_stripped_program_has_classes_but_no_variables(record, run, program, flags):
    path = program("global_holders", "-pthread", "-std=c++17", *flags)
    run(["strip", "-o", "stripped", path])
    holders = holders_in(record("./stripped"))
    own = [x for x in holders.holdings
           if x.root.object.endswith("/stripped") and x.root.kind not in ("stack", "register")]
    assert {(x.root.kind, x.root.name) for x in own} == {("global", ""), ("thread-local", "")}
    assert {link.class_name for x in own for link in x.path} == set(CLASSES.values())


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("is_of_this_build", [True, False])
def test_a_debug_file_names_only_its_own_build(record, run, program, build_id, is_of_this_build):
    flags = (*SHARED, f"-Wl,--build-id={build_id}")
    plugin = strip(run, program("holder_plugin", *flags))
    if not is_of_this_build:
        other = program("holder_plugin", *flags, "-DPREFIX=second")
        run(["objcopy", "--only-keep-debug", other, f"{plugin}.debug"])
    holders = holders_in(record(program("plugin_holders"), "loaded", plugin))
    name = "plugin_private" if is_of_this_build else ""
    assert roots_of(holders, "take_private") == {("global", name, "holder_plugin")}
    assert roots_of(holders, "take_exported") == {("global", "plugin_exported", "holder_plugin")}


def check_plugin(holders, file, is_named=True):
    for function, kind, name in [("take_exported", "global", "plugin_exported"),
                                 ("take_private", "global", "plugin_private"),
                                 ("take_for_main_thread", "thread-local", "plugin_scratch"),
                                 ("take_for_other_thread", "thread-local", "plugin_scratch")]:
        assert roots_of(holders, function) == {(kind, name if is_named else "", file)}
    assert holders.of("take_for_main_thread")[0].root.is_main_thread
    assert not holders.of("take_for_other_thread")[0].root.is_main_thread


@pytest.mark.parametrize("scenario, flags", [
    ("loaded", ()),
    ("loaded", ("-ftls-model=initial-exec",)),
    ("loaded", ("-Wl,-z,norelro,-z,noseparate-code,-z,max-page-size=0x200000",)),
    ("in_namespace", ()),
])
def test_a_library_that_is_loaded_late(record, program, scenario, flags):
    plugin = program("holder_plugin", *SHARED, *flags)
    holders = holders_in(record(program("plugin_holders"), scenario, plugin))
    check_plugin(holders, plugin.name)
    assert roots_of(holders, "take_for_executable") == {("global", "last", "plugin_holders")}
    assert not [root for root in holders.roots if "heapscope" in Path(root.object).name]


def test_a_copy_relocation(record, program):
    plugin = program("holder_plugin", *SHARED)
    path = program("plugin_holders", "-DLINKED", "-fno-pie", "-no-pie", "-s", plugin)
    names = [x.root.name for x in holders_in(record(path, "copied")).holdings
             if x.root.object == str(path)]
    assert names == ["plugin_exported"]


def test_a_block_of_an_unloaded_library_does_not_get_the_next_ones_names(record, program):
    first = program("holder_plugin", *SHARED)
    second = program("holder_plugin", *SHARED, "-DPREFIX=second")
    holders = holders_in(record(program("plugin_holders"), "reloaded", first, second))
    assert {x.root.name for x in holders.of("take_for_main_thread")} == {"", "second_scratch"}
    assert [x.root.name for x in holders.of("take_for_other_thread")] == [""]
    assert roots_of(holders, "take_exported") == {("lost", "", "")}


def test_more_libraries_than_the_loaders_first_table_has_room_for(record, program, tmp_path):
    plugin = program("holder_plugin", *SHARED)
    paths = [shutil.copy(plugin, tmp_path / f"plugin{number}.so") for number in range(70)]
    holders = holders_in(record(program("plugin_holders"), "many", *paths))
    assert sum(x.blocks for x in holders.of("take_for_main_thread")) == len(paths)
    roots = [x.root for x in holders.of("take_for_main_thread")]
    assert {(x.kind, x.name) for x in roots if not x.is_others} == {
        ("thread-local", "plugin_scratch")}
    assert {x.kind for x in roots} == {"thread-local"}


def test_inspections_while_a_thread_loads_and_unloads(record, program):
    first = program("holder_plugin", *SHARED)
    second = program("holder_plugin", *SHARED, "-DPREFIX=second")
    recording = record(program("plugin_holders"), "during_loading", first, second)
    assert len(recording.profile.inspections) == 20
    for inspection in recording.profile.inspections:
        check_plugin(inspection.holders, first.name)


@pytest.mark.parametrize("flag", ["-static", "-static-pie"])
def test_a_statically_linked_program(record_with_tool, program, flag):
    holders = holders_in(record_with_tool(program("linked_holders", flag)))
    assert {(x.root.kind, x.root.name, x.bytes) for x in holders.of("take")} == {
        ("global", "registry", 100), ("thread-local", "scratch", 200)}


@pytest.fixture
def change(record, program, tmp_path):
    """change("rm plugin.so") gives the holders after that command."""
    shutil.copy(program("plugin_holders"), tmp_path / "main")
    shutil.copy(program("holder_plugin", *SHARED), tmp_path / "plugin.so")
    shutil.copy(program("holder_plugin", *SHARED, "-DPREFIX=second"), tmp_path / "second.so")

    def run_with(command, **options):
        return holders_in(record("./main", "changed", "./plugin.so", command, **options))

    return run_with


@pytest.mark.parametrize("command, is_named", [
    ("rm plugin.so", False),
    ("mv second.so plugin.so", False),
    ("rm plugin.so && mkfifo plugin.so", False),
    ("cp plugin.so copy && mv copy plugin.so", True),
])
def test_a_library_that_is_deleted_or_replaced(change, command, is_named):
    check_plugin(change(command), "plugin.so", is_named)


@pytest.mark.parametrize("command", ["cp second.so plugin.so", "cp main plugin.so", ": >plugin.so"])
def test_a_library_that_is_overwritten_gives_no_names(change, command):
    holders = change(command)
    assert {root.name for root in holders.roots if root.object.endswith("/plugin.so")} <= {""}
    assert [x.root.kind for x in holders.of("take_exported")] in (["global"], ["mapping"])
    assert roots_of(holders, "take_for_executable") == {("global", "last", "main")}


def test_a_program_that_is_rebuilt_keeps_its_names(change):
    holders = change("mv second.so main")
    assert ("global", "last", "main") in {(x.kind, x.name, Path(x.object).name)
                                          for x in holders.roots}


def test_thread_local_data_is_found_after_the_c_library_is_upgraded(change, run, tmp_path):
    (tmp_path / "lib").mkdir()
    shutil.copy(run(["gcc", "-print-file-name=libc.so.6"]).stdout.strip(), tmp_path / "lib")
    check_plugin(change("rm lib/libc.so.6", env={"LD_LIBRARY_PATH": tmp_path / "lib"}), "plugin.so")


def test_a_child_that_finds_the_loader_locked(record, program):
    plugin = program("holder_plugin", *SHARED)
    parent, child = record(program("plugin_holders"), "forked_with_loader_locked", plugin).profiles
    check_plugin(parent.inspections[0].holders, plugin.name)
    names = {root.name for root in child.inspections[0].holders.roots}
    assert names >= {"plugin_exported", "plugin_private", "plugin_scratch", "last"}


def test_a_library_that_is_mapped_as_data_is_no_object(record, program, tmp_path):
    shutil.copy(program("holder_plugin", *SHARED), tmp_path / "plugin.so")
    holders = holders_in(record(program("plugin_holders"), "mapped_as_data", "plugin.so"))
    assert roots_of(holders, "take_private") == {("mapping", "", "")}


@pytest.mark.parametrize("seed", range(4))
def test_damaged_symbol_tables(change, tmp_path, seed):
    """The damage is done after loading, so that only an inspection meets it."""
    data = bytearray((tmp_path / "plugin.so").read_bytes())
    (table,), (count,) = struct.unpack_from("<Q", data, 0x28), struct.unpack_from("<H", data, 0x3C)
    chance = random.Random(seed)
    for section in range(table, table + 64 * count, 64):
        kind, _, _, start, size = struct.unpack_from("<IQQQQ", data, section + 4)
        if kind == 2:  # SHT_SYMTAB
            for _ in range(size // 16):
                data[start + chance.randrange(size)] = chance.choice([0, 0x7F, 0xFF])
        if kind in (2, 3, 11):  # and SHT_STRTAB, SHT_DYNSYM
            value = chance.choice([1, len(data) - 5, 1 << 40, (1 << 64) - 1])
            struct.pack_into("<Q", data, section + chance.choice([24, 32, 32, 40, 56]), value)
    (tmp_path / "damaged").write_bytes(data)
    holders = change("dd if=damaged of=plugin.so conv=notrunc status=none")
    (held,) = holders.of("take_exported")
    assert (held.root.kind, Path(held.root.object).name) == ("global", "plugin.so")


def test_fortran(record, run):
    run([installed("gfortran"), "-g", *harness.include_flags(), f"-I{SOURCE}",
         CLIENT / "libheapscope.c", CLIENT / "heapscope.f90", PROGRAMS / "module_holders.f90"])
    holders = holders_in(record("./a.out"))
    (cells,) = holders.of("__mesh_MOD_fill_cells")
    assert (cells.root.name, cells.bytes, len(cells.path)) == ("__mesh_MOD_cells", 30 * 40, 2)
    assert [x.root.name for x in holders.holdings if x.bytes == 8000] == ["shared_"]


@pytest.mark.parametrize("mangling, level", [("legacy", 0), ("v0", 2)])
def test_rust(record, run, host, mangling, level):
    if host and "liberty" not in harness.configured("NATIVE_LIBS"):
        pytest.skip("built without Rust's demangler")
    run(["gcc", "-c", *harness.include_flags(), f"-I{SOURCE}", CLIENT / "libheapscope.c"])
    run([installed("rustc"), "-Zunstable-options", f"-Csymbol-mangling-version={mangling}",
         f"-Copt-level={level}", "-Clink-arg=libheapscope.o", PROGRAMS / "static_holders.rs"],
        env={"RUSTC_BOOTSTRAP": 1})
    holders = holders_in(record("./static_holders"))
    for kind, name, size in ("global", "CACHE", 1111), ("thread-local", "RECENT", 2222):
        held = [x for x in holders.holdings if x.bytes == size * x.blocks]
        assert {(x.root.kind, x.root.name) for x in held} == {(kind, f"static_holders::{name}")}
        assert sum(x.blocks for x in held) == 10


def holdings_in(folder):
    (inspection,) = [x for path in folder.glob("*.hsp")
                     for x in profile_reader.read(path).inspections]
    return inspection.holders.holdings


def test_lammps_holds_its_computes_through_modify(background, heapscope, host, tmp_path):
    command = harness.heapscope_command("run", *host, installed("lmp"), "-var", "leak", 1)
    lammps = background(command, stdin=PIPE, env={**LONE_MPI, "TMPDIR": tmp_path})
    print(f"include {PROGRAMS}/melt.lmp\nshell mkdir ready", file=lammps.stdin, flush=True)
    harness.wait_until((tmp_path / "ready").exists)
    heapscope("ctl", lammps.pid, "inspect")
    lammps.stdin.close()
    assert lammps.wait(60) == 0
    computes = max((x for x in holdings_in(tmp_path)
                    if x.path and x.path[-1].class_name == "LAMMPS_NS::ComputeTemp"),
                   key=lambda holding: holding.blocks)
    assert computes.blocks >= 40
    assert "LAMMPS_NS::Modify" in [link.class_name for link in computes.path]


def test_redis_holds_its_keys_through_server(background, heapscope, host, tmp_path):
    server = background(harness.heapscope_command(
        "run", *host, installed("redis-server"), "--port", 0, "--unixsocket", "socket",
        "--save", ""))
    harness.wait_until((tmp_path / "socket").exists)
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as replies:
        harness.wait_until(lambda: link.connect_ex(str(tmp_path / "socket")) == 0)
        for number in range(1000):
            link.sendall(b"SET key:%d %s\r\n" % (number, b"v" * 1000))
            assert replies.readline() == b"+OK\r\n"
        heapscope("ctl", server.pid, "inspect")
        link.sendall(b"SHUTDOWN\r\n")
        assert server.wait(60) == 0
    values = max(holdings_in(tmp_path), key=lambda holding: holding.bytes)
    assert (values.root.kind, values.root.name) == ("global", "server")
    assert values.bytes >= 1000 * 1000
