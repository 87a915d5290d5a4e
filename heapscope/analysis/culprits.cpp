#include "heapscope/analysis/culprits.h"

#include <algorithm>
#include <map>

#include "heapscope/analysis/numbering.h"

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

std::vector<Culprit> largest(std::vector<Rise> rises, const StackTable& table, std::size_t most) {
    std::ranges::stable_sort(rises, std::greater(), &Rise::bytes);
    std::vector<Culprit> culprits;
    for (const Rise& rise : rises) {
        if (rise.bytes > 0 && culprits.size() < most) {
            culprits.push_back({table.call_stack(rise.entry->stack), rise.bytes});
        }
    }
    return culprits;
}

std::vector<Rise> by_cause(std::vector<Rise> rises, const StackTable& table) {
    std::ranges::stable_sort(rises, std::greater(), &Rise::bytes);
    Numbering<std::string> lines;
    std::vector<Rise> sums;
    for (const Rise& rise : rises) {
        const Stack& stack = table.stack(rise.entry->stack);
        const std::size_t number = lines(line_key(table.place(stack.cause_place())));
        sums.resize(lines.keys().size(), {rise.entry, 0});
        sums[number].bytes += rise.bytes;
    }
    return sums;
}

}  // namespace

Culprits largest_rises(const StackTable& table, std::size_t most) {
    std::vector<StackTable::Entry> entries = table.entries();
    std::erase_if(entries, [&](const auto& entry) { return table.stack(entry.stack).is_left_out; });
    const auto origin_of = [&](const StackTable::Entry& entry) {
        return table.stack(entry.stack).origin_place();
    };
    // A stack that keeps its exact size has only moved, even if its line has too.
    std::multimap<std::int64_t, PlaceId> vanished;
    for (const StackTable::Entry& entry : entries) {
        if (entry.counters[Counter::live_bytes] == 0) {
            vanished.emplace(entry.before[Counter::live_bytes], origin_of(entry));
        }
    }
    std::vector<Rise> rises;
    std::map<PlaceId, Rerouted> by_line;
    for (const StackTable::Entry& entry : entries) {
        const std::int64_t now = entry.counters[Counter::live_bytes];
        if (const std::int64_t before = entry.before[Counter::live_bytes];
            before != 0 || now == 0) {
            rises.push_back({&entry, now - before});
        } else if (!vanished.extract(now)) {
            by_line[origin_of(entry)].appeared.emplace(now, &entry);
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
    return {largest(rises, table, most), largest(by_cause(rises, table), table, most)};
}

}  // namespace heapscope::analysis
