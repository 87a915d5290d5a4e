// Which snapshots a Massif file keeps, for the recorder and for `heapscope export`.
#pragma once

#include "heapscope/massif/writer.h"

namespace heapscope::massif {

struct SnapshotEntry {
    Snapshot snapshot;
    bool requested = false;
    /// The caller uses this to find the snapshot's stacks.
    std::size_t position = 0;
    /// How many sites existed at the time, and the snapshot's number among the requested ones.
    std::uint32_t site_count = 0;
    std::uint64_t ordinal = 0;
};

/// Drops `count` automatic snapshots, each time the one whose neighbours are closest in time, and
/// never the first, the last or the peak. Returns the smallest gap in time that remains.
std::uint64_t cull_automatic(Vector<SnapshotEntry>& entries, std::size_t count);

/// Keeps at most `limit` snapshots. Automatic ones are dropped first, except the peak. Then
/// requested ones are thinned evenly, keeping the first, the last and the largest.
void fit_snapshots(Vector<SnapshotEntry>& entries, std::size_t limit);

/// The largest requested snapshot, or null.
const SnapshotEntry* largest_requested(const Vector<SnapshotEntry>& entries);

}  // namespace heapscope::massif
