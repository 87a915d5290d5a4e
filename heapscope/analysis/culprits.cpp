#include "heapscope/analysis/culprits.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace heapscope::analysis {
namespace {

using profile::Counter;

struct Rise {
    const StackTable::Entry* entry;
    std::int64_t bytes;
};

/// The stacks of one line that only one side has.
struct Rerouted {
    std::multiset<std::int64_t> vanished;
    std::vector<Rise> appeared;

    void cancel_out() {
        for (Rise& rise : appeared) {
            if (const auto same = vanished.find(rise.bytes); same != vanished.end()) {
                vanished.erase(same);
                rise.bytes = 0;
            }
        }
        std::ranges::stable_sort(appeared, std::greater(), &Rise::bytes);
        std::int64_t left = std::accumulate(vanished.begin(), vanished.end(), std::int64_t{0});
        for (Rise& rise : appeared) {
            const std::int64_t moved = std::min(left, rise.bytes);
            left -= moved;
            rise.bytes -= moved;
        }
    }
};

}  // namespace

std::vector<Culprit> largest_rises(const StackTable& table, std::size_t most) {
    std::vector<Rise> rises;
    std::map<PlaceId, Rerouted> by_line;
    for (const StackTable::Entry& entry : table.entries()) {
        const std::int64_t now = entry.counters[Counter::live_bytes];
        const std::int64_t before = entry.before[Counter::live_bytes];
        Rerouted& line = by_line[entry.places[entry.origin]];
        if (now == 0) {
            line.vanished.insert(before);
        } else {
            (before == 0 ? line.appeared : rises).push_back({&entry, now - before});
        }
    }
    for (auto& [place, line] : by_line) {
        line.cancel_out();
        rises.insert(rises.end(), line.appeared.begin(), line.appeared.end());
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
