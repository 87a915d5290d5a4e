#pragma once

#include "heapscope/recorder/accounts/ledger.h"

namespace heapscope::recorder {

/// The totals that have a peak to keep.
inline constexpr std::array levels{Total::whole_bytes, Total::own_bytes,
                                   Total::own_and_extra_bytes};

/// How far the threads together may go before the recorder must hear of it.
struct Limits {
    /// Far enough from overflow to add to.
    static constexpr std::int64_t unlimited = INT64_MAX / 4;

    Ledger::Basis basis;
    /// For each of the `levels`, the way up to its peak. Negative if the next free makes a
    /// snapshot.
    Totals room{};
    /// When the next automatic snapshot is due; see `Clock::deadline_for`.
    std::uint64_t snapshot_deadline = UINT64_MAX;
    bool counts_bytes = false;
};

}  // namespace heapscope::recorder
