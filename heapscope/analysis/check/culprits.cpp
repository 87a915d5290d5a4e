#include "heapscope/analysis/check/culprits.h"

#include <algorithm>
#include <map>

#include "heapscope/analysis/inspections/line_uses.h"
#include "heapscope/analysis/numbering.h"

namespace heapscope::analysis {
namespace {

using profile::Counter;

struct Rise {
    const StackTable::Entry* entry;
    std::int64_t bytes;
};

/// One line's stacks that only the baseline or only the new run has, by their bytes.
struct Rerouted {
    std::vector<std::int64_t> vanished;
    std::multimap<std::int64_t, const StackTable::Entry*> appeared;

    /// Subtracts each vanished stack's bytes from the new stacks that are nearest to it in size.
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

/// Returns the inspection with the highest resident size, or null if that is under two thirds of
/// the resident size at `state`.
const profile::Inspection* inspection_near(const profile::Profile& profile, std::size_t state) {
    const auto highest = std::ranges::max_element(profile.inspections, {}, program_resident_bytes);
    const std::int64_t peak = profile.states[state].program_resident_bytes();
    return highest != profile.inspections.end() && program_resident_bytes(*highest) >= peak / 3 * 2
               ? &*highest
               : nullptr;
}

}  // namespace

Culprits largest_rises(const StackTable& table, std::size_t most) {
    std::vector<StackTable::Entry> entries = table.entries();
    std::erase_if(entries, [&](const auto& entry) { return table.stack(entry.stack).is_left_out; });
    const auto origin_of = [&](const StackTable::Entry& entry) {
        return table.stack(entry.stack).origin_place();
    };
    // A new stack with exactly the size of a vanished one has only moved, even if its line differs.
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

Culprits largest_in_memory(const CodeModel& code, std::size_t state, std::size_t most) {
    const profile::Inspection* inspection = inspection_near(code.profile(), state);
    Culprits culprits{.is_inspected = inspection != nullptr};
    std::multimap<std::int64_t, profile::SiteId, std::greater<>> ranked;
    for (const auto& [key, line] :
         uses_by_line(code, culprits.is_inspected ? inspection->sites
                                                  : live_sites_at(code.profile(), state))) {
        // Little of a thread's stack is ever touched, so its size says nothing.
        const bool is_stack = key.first == profile::MemoryKind::stack;
        const std::int64_t asked = is_stack ? 0 : line.use[profile::SiteUse::bytes];
        ranked.emplace(culprits.is_inspected ? line.footprint() : asked, line.site);
    }
    for (const auto& [bytes, site] : ranked) {
        if (bytes > 0 && culprits.causes.size() < most) {
            culprits.causes.push_back(
                {code.call_stack_of(site), bytes, code.profile().site(site).kind});
        }
    }
    return culprits;
}

}  // namespace heapscope::analysis
