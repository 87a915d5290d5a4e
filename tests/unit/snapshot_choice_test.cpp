#include "heapscope/massif/snapshot_choice.h"

#include <gtest/gtest.h>

#include <vector>

namespace heapscope::massif {
namespace {

/// A letter for each snapshot: automatic, its peak, requested, or the largest requested one.
std::vector<std::uint64_t> times_kept(std::string_view kinds, std::size_t limit) {
    Vector<SnapshotEntry> entries;
    for (const char kind : kinds) {
        const Tree tree = kind == 'P' ? Tree::peak : Tree::detailed;
        entries.push_back(
            {{entries.size(), kind == 'R' ? 2U : 1U, 0, 0, tree}, kind == 'r' || kind == 'R'});
    }
    fit_snapshots(entries, limit);
    std::vector<std::uint64_t> times;
    for (const SnapshotEntry& entry : entries) {
        times.push_back(entry.snapshot.time);
    }
    return times;
}

using Times = std::vector<std::uint64_t>;

TEST(SnapshotChoice, AutomaticOnesGoFirstButNotThePeak) {
    EXPECT_EQ(times_kept("araPrara", 6), (Times{0, 1, 3, 4, 6, 7}));
    EXPECT_EQ(times_kept("araPrara", 4), (Times{1, 3, 4, 6}));
}

TEST(SnapshotChoice, RequestedOnesAreThinnedEvenlyRoundTheLargest) {
    EXPECT_EQ(times_kept("rrrrrrrrrrrrr", 5), (Times{0, 3, 6, 9, 12}));
    EXPECT_EQ(times_kept("rrrrrRrrrrrrr", 5), (Times{0, 3, 5, 9, 12}));
    EXPECT_EQ(times_kept("rrrrrrrrrrrRr", 5), (Times{0, 3, 6, 11, 12}));
}

}  // namespace
}  // namespace heapscope::massif
