#include "heapscope/analysis/culprits.h"

#include <algorithm>
#include <map>

namespace heapscope::analysis {
namespace {

using profile::Counter;

struct Rise {
    const StackTable::Entry* entry;
    std::int64_t bytes;
};

/// Stacks that only one side has, by their bytes.
struct Rerouted {
    std::vector<std::int64_t> vanished;
    std::multimap<std::int64_t, const StackTable::Entry*> appeared;

    /// Sets each vanished stack against the new ones that are nearest in size.
    void cancel_out() {
        for (std::int64_t& left : vanished) {
            while (left > 0 && !appeared.empty()) {
                auto nearest = appeared.lower_bound(left);
                if (nearest == appeared.end() ||
                    (nearest != appeared.begin() &&
                     left - std::prev(nearest)->first < nearest->first - left)) {
                    --nearest;
                }
                auto rise = appeared.extract(nearest);
                const std::int64_t moved = std::min(left, rise.key());
                left -= moved;
                if ((rise.key() -= moved) > 0) {
                    appeared.insert(std::move(rise));
                }
            }
        }
    }
};

}  // namespace

std::vector<Culprit> largest_rises(const StackTable& table, std::size_t most) {
    // A stack that keeps its exact size has only moved, even if its line has too.
    std::multimap<std::int64_t, PlaceId> vanished;
    for (const StackTable::Entry& entry : table.entries()) {
        if (entry.counters[Counter::live_bytes] == 0) {
            vanished.emplace(entry.before[Counter::live_bytes], entry.places[entry.origin]);
        }
    }
    std::vector<Rise> rises;
    std::map<PlaceId, Rerouted> by_line;
    for (const StackTable::Entry& entry : table.entries()) {
        const std::int64_t now = entry.counters[Counter::live_bytes];
        if (const std::int64_t before = entry.before[Counter::live_bytes];
            before != 0 || now == 0) {
            rises.push_back({&entry, now - before});
        } else if (!vanished.extract(now)) {
            by_line[entry.places[entry.origin]].appeared.emplace(now, &entry);
        }
    }
    for (const auto& [bytes, place] : vanished) {
        by_line[place].vanished.push_back(bytes);
    }
    for (auto& [place, line] : by_line) {
        line.cancel_out();
        for (const auto& [bytes, entry] : line.appeared) {
            rises.push_back({entry, bytes});
        }
    }
    std::ranges::stable_sort(rises, std::greater(), &Rise::bytes);
    std::vector<Culprit> culprits;
    for (const Rise& rise : rises) {
        if (rise.bytes > 0 && culprits.size() < most) {
            culprits.push_back({table.stack_of(*rise.entry), rise.bytes});
        }
    }
    return culprits;
}

}  // namespace heapscope::analysis
