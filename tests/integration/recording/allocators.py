"""How to build other_allocators.cpp, and what its profile must hold."""

from typing import Any

ALLOCATORS = {
    "mimalloc": ("-lmimalloc",),
    "tbb": ("-DTBB", "-ltbbmalloc"),
    "tbb-proxy": ("-DTBB", "-ltbbmalloc_proxy", "-ltbbmalloc"),
    "tcmalloc": ("-DTCMALLOC", "-ltcmalloc_minimal"),
}
LINKS = {
    "before-libc": ("-Wl,--no-as-needed",),
    "after-libc": ("-O2", "-fno-pie", "-no-pie", "-Wl,-z,now,--no-as-needed", "-lc"),
}
PLUGIN = ("-shared", "-fPIC", "-Wl,-z,now")


def check_counts(recording: Any) -> None:
    """Each line of the output stands for a full snapshot and an emptied one."""
    states = recording.profile.requested
    lines = recording.stdout.splitlines()
    assert lines and recording.profile.notes == []
    for line, full, emptied in zip(lines, states[::2], states[1::2], strict=True):
        size, count = map(int, line.split())
        assert full.by_function()["exercise"] == 33
        assert not any(name.startswith(("mi_", "tc_", "scalable_")) for name in full.by_function())
        assert (full.total(), full.total("blocks"), emptied.total()) == (size + 33, count + 1, 0)
        assert all("exercise" in [frame.function for frame in site.stack[:3]]
                   for site, counters in full.sites.items() if counters["bytes"])
