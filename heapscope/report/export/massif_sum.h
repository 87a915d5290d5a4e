// Several processes as one Massif file.
#pragma once

#include "heapscope/report/export/massif.h"

namespace heapscope::report::exports {

/// The sum of the processes by the wall clock. Each counts with its latest state, until it ends.
class WallClock {
public:
    /// Throws `Error` for a file that has no wall clock.
    void add(const profile::Profile& profile);

    struct Moments {
        std::vector<std::int64_t> unix_us;  ///< evenly spread, and the peak; in order
        std::size_t peak = 0;
    };
    /// At most `limit`, which is at least 3. Throws `Error` if no process has a state.
    Moments choose(std::size_t limit);

private:
    std::vector<std::pair<std::int64_t, std::int64_t>> changes_;  ///< time and bytes
    std::int64_t last_us_ = 0;
};

/// Adds up processes, snapshot by snapshot.
class MassifSum {
public:
    /// One snapshot, for `add_state`. The first process gives the header.
    MassifSum(MassifStyle style, analysis::Identity identity);
    /// A snapshot for each moment, for `add_history`.
    MassifSum(MassifStyle style, WallClock& clock);

    void add_state(const analysis::CodeModel& code, std::size_t state);
    void add_history(const analysis::CodeModel& code);
    void write(const Sink& sink);

private:
    struct Snapshot {
        massif::Snapshot figures;
        std::vector<std::uint64_t> bytes_by_stack;
    };

    static void add(const profile::Profile& profile, std::size_t state, LiveStacks& live,
                    Snapshot& sum);

    MassifStyle style_;
    analysis::StackIndex index_;
    std::vector<std::int64_t> unix_us_;
    std::vector<Snapshot> snapshots_;
    std::size_t processes_ = 0;
};

}  // namespace heapscope::report::exports
