#pragma once

#include <utility>

#include "heapscope/format/framing.h"
#include "heapscope/recorder/output/history_grid.h"
#include "heapscope/recorder/output/output_file.h"

namespace heapscope::recorder {

/// What thinning needs to know about a profile's states: above all, which of them, counted from 0,
/// must stay whatever their kind.
struct StateMarks {
    std::uint64_t count = 0;
    std::uint64_t peak = 0;
    /// The last state that found recording off after it was on.
    std::uint64_t stop = 0;
    bool was_recording = false;
    /// The total size of the states that the grid governs.
    std::uint64_t history_bytes = 0;
    /// How many title records there are. Only the last one stays.
    std::uint64_t titles = 0;

    void add(const format::StateHead& head, std::size_t record_bytes) {
        if ((head.flags & format::state_flag::peak) != 0) {
            peak = count;
        }
        const bool recording = (head.flags & format::state_flag::recording) != 0;
        if (std::exchange(was_recording, recording) && !recording) {
            stop = count;
        }
        if (HistoryGrid::governs(head.kind, head.flags)) {
            history_bytes += record_bytes;
        }
        ++count;
    }
};

/// Rewrites the profile without its old checkpoints and titles and the snapshots that `grid` does
/// not admit, in the steps of docs/format.md, and brings the other arguments up to date. Returns 0
/// or an errno value; either way the file is readable.
int thin_profile(OutputFile& file, format::Header& header, HistoryGrid& grid, StateMarks& marks);

}  // namespace heapscope::recorder
