// What holds the blocks of each line of one process: the result of `heapscope holders`.
#pragma once

#include "heapscope/analysis/inspections/line_uses.h"
#include "heapscope/analysis/inspections/scans.h"

namespace heapscope::analysis {

struct HoldersQuery {
    std::optional<std::string> at;  ///< see `select_scan`
    std::size_t most_lines = SIZE_MAX;
    Threads threads = Threads::apart;
};

struct HeldLine : ListedLine {
    std::vector<Holder> holders;  ///< largest first
    std::optional<std::int64_t> gained_bytes;
};

struct HeldLines {
    ChosenScan scan;
    std::optional<std::uint32_t> only_thread;
    /// These four totals cover all lines, listed or not, except the ignored ones.
    std::int64_t bytes = 0;
    std::int64_t lost_bytes = 0;
    std::int64_t cycle_bytes = 0;
    /// Held only by memory from before an attach.
    std::int64_t maybe_lost_bytes = 0;
    std::int64_t ignored_bytes = 0;

    std::vector<HeldLine> lines;  ///< largest first
    /// The few unlisted lines that gained the most. A creep is often too small to be listed by
    /// size.
    std::vector<HeldLine> gaining_lines;
    std::size_t unlisted_lines = 0;
    std::int64_t unlisted_bytes = 0;
};

/// Throws `Error` if the query names no inspection with a holders record.
HeldLines held_lines_of(const CodeModel& code, const HoldersQuery& query = {});

}  // namespace heapscope::analysis
