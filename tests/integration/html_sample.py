"""Small profiles for the tests of the HTML report."""

from typing import Any

from profile_writer import AUTOMATIC, Frame, Location, ProfileWriter


def simulation(creep: int = 100, source: str = "sim.c", **keys: Any) -> ProfileWriter:
    """Ten steps, with a peak between steps 4 and 5."""
    writer = ProfileWriter(**keys)
    main = f"main {source}:30"
    mesh = writer.site(f"build_mesh {source}:5", main)
    library = "std::vector<int>::push_back(int) /usr/include/c++/12/vector:9"
    history = writer.site(library, f"remember {source}:12", f"advance {source}:20", main)
    cache = writer.site(f"lookup {source}:16", f"advance {source}:21", main)
    scratch = writer.site(f"solve {source}:25", f"advance {source}:22", main)
    writer.allocate(mesh, 4000)
    writer.allocate(cache, 500)
    writer.snapshot("mesh built")
    for step in range(10):
        writer.snapshot("step")
        if creep:
            writer.allocate(history, creep)
        if step == 4:
            writer.allocate(scratch, 8000)
            writer.snapshot(kind=AUTOMATIC)
            writer.free(scratch, 8000)
            writer.free(cache, 500)
    return writer


def in_library(*functions: str) -> list[Frame]:
    return [Frame((Location(name),), "/usr/lib/libsolver.so.3") for name in functions]


def stepper(**keys: Any) -> ProfileWriter:
    """A library calls `watch` back in each step, which keeps three of the library's blocks."""
    writer = ProfileWriter(**keys)
    parts = [writer.site(*in_library("Allocate", f"Create{part}", "Duplicate"), "watch sim.c:19",
                         *in_library("Monitor", "Solve"), "main sim.c:31")
             for part in ("Header", "Map", "Array")]
    writer.allocate(writer.site(*in_library("Allocate", "SetUp", "Solve"), "main sim.c:31"), 9800)
    for step in range(10):
        for site, size in zip(parts, (100, 300, 1200) if step else ()):
            writer.allocate(site, size)
        writer.snapshot("step")
    return writer
