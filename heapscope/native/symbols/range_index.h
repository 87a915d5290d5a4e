#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace heapscope::native {

/// Values by ranges of addresses. Add them all, sort, and then search.
template <typename Value>
class RangeIndex {
public:
    struct Entry {
        std::uintptr_t begin;
        std::uintptr_t end;
        Value value;
    };

    /// The linker moves code that it has discarded to address 0.
    void add(std::uintptr_t begin, std::uintptr_t end, Value value) {
        if (begin != 0 && begin < end) {
            entries_.push_back({begin, end, value});
        }
    }

    void sort() { std::ranges::stable_sort(entries_, {}, &Entry::begin); }

    std::span<const Entry> entries() const { return entries_; }

    /// Looks only at the entries that begin nearest below `address`. Of those that contain it,
    /// returns the best according to `is_better`, or the first of equals.
    template <typename IsBetter>
    const Entry* find(std::uintptr_t address, IsBetter is_better) const {
        auto at = std::ranges::upper_bound(entries_, address, {}, &Entry::begin);
        const std::uintptr_t nearest = at == entries_.begin() ? 0 : at[-1].begin;
        const Entry* best = nullptr;
        while (at != entries_.begin() && (--at)->begin == nearest) {
            if (address < at->end && (best == nullptr || !is_better(best->value, at->value))) {
                best = &*at;
            }
        }
        return best;
    }

    const Entry* find(std::uintptr_t address) const {
        return find(address, [](const Value&, const Value&) { return false; });
    }

private:
    std::vector<Entry> entries_;
};

}  // namespace heapscope::native
