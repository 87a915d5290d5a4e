"""Small profiles whose inspections say what holds the blocks."""

from collections.abc import Sequence
from typing import Any

from profile_writer import Holding, Link, Location, ProfileWriter, Root

KIB, MIB = 1 << 10, 1 << 20
MONITOR = Root("stack", "monitor", Location("main", "sim.c", 28), "/opt/sim", thread=100,
               is_main_thread=True)
SIM = Root("global", "sim", object="/opt/sim", shared_bytes=KIB)
ARCHIVE = Root("global", "archive", object="/opt/sim")
LOST = Root("lost")


def creeping(gainers: Sequence[tuple[Root, int]] = ((MONITOR, 32),),
             inspected: Sequence[int] = (4, 8, 16), **keys: Any) -> ProfileWriter:
    """Twenty steps, in each of which one line gives each of `gainers` a block of that size.

    `archive` holds more of that line's bytes from the start. All is freed before the exit.
    """
    writer = ProfileWriter(**keys)
    main = "main sim.c:30"
    record = writer.site("record sim.c:12", main)
    setup = writer.site("setup sim.c:5", unrecorded=True, thread=0)
    mesh = writer.site("refine sim.c:8", main)
    dropped = writer.site("parse sim.c:2", main)
    sizes = {record: 4 * KIB, mesh: MIB, dropped: 100}
    for site, size in sizes.items():
        writer.allocate(site, size)
    modify = Link(setup, class_name="md::Modify<double>")
    for step in range(20):
        writer.snapshot("step")
        if step in inspected:
            writer.scan([
                Holding(record, ARCHIVE, 4 * KIB, 1, [Link(record)]),
                *(Holding(record, root, size * step, step, [Link(record, step, "list")])
                  for root, size in gainers),
                Holding(setup, SIM, 200, 1, [modify]),
                Holding(mesh, SIM, MIB, 1, [modify, Link(mesh)]),
                Holding(dropped, LOST, 100, 1, [Link(dropped)])], "step")
        for _, size in gainers if step < 19 else ():
            writer.allocate(record, size)
    writer.free(record, 19 * sum(size for _, size in gainers), 19 * len(gainers))
    for site, size in sizes.items():
        writer.free(site, size)
    if inspected:
        writer.scan([], "exit")
    return writer
