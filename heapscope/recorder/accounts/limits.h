#pragma once

#include "heapscope/recorder/accounts/ledger.h"

namespace heapscope::recorder {

/// The totals whose peaks are tracked.
inline constexpr std::array levels{Total::whole_bytes, Total::own_bytes,
                                   Total::own_and_extra_bytes};

/// How far the threads together may go before they must merge their ledgers.
struct Limits {
    /// It is small enough that adding a margin cannot overflow.
    static constexpr std::int64_t unlimited = INT64_MAX / 4;

    Ledger::Basis basis;
    /// For each of the `levels`, the distance to its peak. It is negative if the next free must
    /// take a peak snapshot.
    Totals room{};
    /// When the next automatic snapshot is due; see `Clock::deadline_for`.
    std::uint64_t snapshot_deadline = UINT64_MAX;
    bool counts_bytes = false;
};

}  // namespace heapscope::recorder
