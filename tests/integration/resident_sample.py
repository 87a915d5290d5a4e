"""Small profiles with mappings, threads' stacks, resident sizes and inspections."""

from typing import Any

from profile_writer import CHECKPOINT, ProfileWriter, parse_frame

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
PROFILER = 3 * MIB


def measured(program: int) -> dict[str, Any]:
    return {"resident_bytes": program + PROFILER, "program_resident_bytes": program,
            "program_file_bytes": 2 * MIB}


def leaky(outside: bool = True, leak: int = MIB, **keys: Any) -> ProfileWriter:
    """Ten steps that each keep a mapping and a thread. The heap's peak comes before them all."""
    writer = ProfileWriter(mappings="yes" if outside else None, **keys)
    # Addresses of their own, which do not depend on the sites that come before.
    main = parse_frame("main sim.c:30")._replace(address=0x500)
    build = parse_frame("build_mesh sim.c:5")._replace(address=0x600)
    if outside:
        buffer = writer.site("map_buffer sim.c:12", "advance sim.c:20", main, kind="mapping")
        thread = writer.site("spawn sim.c:16", "advance sim.c:21", main, kind="stack")
        writer.site("early sim.c:2", unrecorded=True, thread=0)
        writer.allocate(writer.site(kind="mapping", unrecorded=True, thread=0), 64 * KIB)
    mesh = writer.site(build, main)
    writer.allocate(mesh, 9000, 2)
    writer.snapshot(kind=CHECKPOINT)
    writer.free(mesh, 5000)
    for step in range(10):
        writer.snapshot("step", reserved_bytes=8 * GIB if outside and step else 0,
                        **measured(4 * MIB + step * leak) if outside and step != 9 else {})
        if outside and step < 9:
            writer.allocate(buffer, leak)
            writer.allocate(thread, 8 * MIB)
    return writer


def touched(**keys: Any) -> ProfileWriter:
    """One large block, of which each of twenty steps touches more."""
    writer = ProfileWriter(mappings="yes", **keys)
    table = writer.site("make_table sim.c:5", "main sim.c:30")
    writer.allocate(table, GIB)
    for step in range(20):
        writer.snapshot("step", **measured((2 + step) * MIB))
        if step in (4, 8, 16):
            writer.inspection({table: (GIB, 1, step * MIB, 0)}, "step", heap=step * MIB,
                              files=2 * MIB, profiler=PROFILER)
    return writer


def fragmented(allocator: str = "glibc", keeper: str = "remember", **keys: Any) -> ProfileWriter:
    """Inspected at steps 4 and 8 of 10, and at exit, when all has been freed."""
    writer = ProfileWriter(mappings="yes", engine="native", **keys)
    main = "main sim.c:30"
    kept = writer.site(f"{keeper} sim.c:12", "advance sim.c:20", main)
    kept_too = writer.site(f"{keeper} sim.c:12", "restart sim.c:25", main, thread=2)
    table = writer.site("make_table sim.c:5", main)
    arena = writer.site("map_arena sim.c:8", main, kind="mapping")
    early = writer.site("early sim.c:2", unrecorded=True, thread=0)
    sizes = {kept: MIB, kept_too: MIB // 2, table: 64 * MIB, arena: 16 * MIB}
    for site, size in sizes.items():
        writer.allocate(site, size)
    for step in range(10):
        writer.snapshot("step", **measured((100 + step) * MIB))
        if step in (4, 8):
            writer.inspection(
                {kept: (MIB, 1000, MIB, 4 * MIB), kept_too: (MIB // 2, 500, MIB // 2, 2 * MIB),
                 table: (64 * MIB, 1, step * MIB, 0), arena: (16 * MIB, 1, 4 * MIB, 0),
                 early: (KIB, 1, KIB, 0)},
                "step", allocator, heap=step * MIB + 3 * MIB // 2 + KIB, allocator=100 * MIB,
                mappings=4 * MIB, stacks=64 * KIB, files=2 * MIB, profiler=PROFILER,
                other=128 * KIB, overhead=MIB, pinned=6 * MIB, releasable=90 * MIB,
                swapped=5 * MIB, reserved=8 * GIB)
    for site, size in sizes.items():
        writer.free(site, size)
    writer.inspection({}, "exit", allocator, allocator=MIB, files=2 * MIB, profiler=PROFILER)
    writer.snapshot(kind=CHECKPOINT)
    return writer
