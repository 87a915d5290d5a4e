#include "heapscope/massif/snapshot_choice.h"

namespace heapscope::massif {
namespace {

bool is_peak(const SnapshotEntry& entry) {
    return entry.snapshot.tree == Tree::peak;
}

Vector<std::size_t> positions_of(const Vector<SnapshotEntry>& entries, bool requested) {
    Vector<std::size_t> positions;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (entries[i].requested == requested) {
            positions.push_back(i);
        }
    }
    return positions;
}

/// Of the requested or the automatic snapshots, keeps those at the sorted `positions`.
void keep_only(Vector<SnapshotEntry>& entries, bool requested,
               const Vector<std::size_t>& positions) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        if (entries[i].requested != requested ||
            std::binary_search(positions.begin(), positions.end(), i)) {
            entries[kept++] = entries[i];
        }
    }
    entries.shrink_to(kept);
}

void thin_requested(Vector<SnapshotEntry>& entries, std::size_t room) {
    const Vector<std::size_t> all = positions_of(entries, true);
    Vector<std::size_t> kept;
    for (std::size_t i = 0; i < room; ++i) {
        kept.push_back(all[(i * (all.size() - 1) + (room - 1) / 2) / (room - 1)]);
    }
    // The peak, or failing that the largest snapshot, must stay, so it replaces one of its
    // neighbours.
    const SnapshotEntry* peak = std::find_if(entries.begin(), entries.end(), is_peak);
    if (peak == entries.end() || !peak->requested) {
        peak = largest_requested(entries);
    }
    const auto position = static_cast<std::size_t>(peak - entries.begin());
    std::size_t* neighbour = std::lower_bound(kept.begin(), kept.end(), position);
    if (*neighbour != position) {
        *std::min(neighbour, kept.end() - 2) = position;
    }
    keep_only(entries, true, kept);
}

}  // namespace

std::uint64_t cull_automatic(Vector<SnapshotEntry>& entries, std::size_t count) {
    Vector<std::size_t> kept = positions_of(entries, false);
    const auto time = [&](std::size_t i) { return entries[kept[i]].snapshot.time; };
    for (; count > 0; --count) {
        std::size_t victim = 0;
        std::uint64_t least_span = UINT64_MAX;
        for (std::size_t i = 1; i + 1 < kept.size(); ++i) {
            const std::uint64_t span = time(i + 1) - time(i - 1);
            if (span < least_span && !is_peak(entries[kept[i]])) {
                victim = i;
                least_span = span;
            }
        }
        if (victim == 0) {
            break;
        }
        kept.commit(std::copy(kept.begin() + victim + 1, kept.end(), kept.begin() + victim));
    }
    // The peak is not on the schedule, so the gaps around it say nothing about the spacing.
    std::uint64_t least_gap = UINT64_MAX;
    for (std::size_t i = 1; i < kept.size(); ++i) {
        if (!is_peak(entries[kept[i]]) && !is_peak(entries[kept[i - 1]])) {
            least_gap = std::min(least_gap, time(i) - time(i - 1));
        }
    }
    keep_only(entries, false, kept);
    return least_gap == UINT64_MAX ? 0 : least_gap;
}

void fit_snapshots(Vector<SnapshotEntry>& entries, std::size_t limit) {
    if (entries.size() <= limit) {
        return;
    }
    cull_automatic(entries, entries.size() - limit);
    std::size_t excess = entries.size() - limit;
    entries.erase_if([&](const SnapshotEntry& entry) {
        const bool goes = excess > 0 && !entry.requested && !is_peak(entry);
        excess -= goes ? 1 : 0;
        return goes;
    });
    if (excess > 0) {
        thin_requested(entries, limit - positions_of(entries, false).size());
    }
}

const SnapshotEntry* largest_requested(const Vector<SnapshotEntry>& entries) {
    const SnapshotEntry* largest = nullptr;
    for (const SnapshotEntry& entry : entries) {
        if (entry.requested && (largest == nullptr ||
                                entry.snapshot.total_bytes() > largest->snapshot.total_bytes())) {
            largest = &entry;
        }
    }
    return largest;
}

}  // namespace heapscope::massif
