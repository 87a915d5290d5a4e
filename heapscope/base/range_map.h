#pragma once

#include <optional>

#include "heapscope/base/address_range.h"
#include "heapscope/base/hash_index.h"

namespace heapscope {

/// Ranges of addresses that do not overlap, each with a plain value. It is a treap, since code in
/// the profiled process cannot link `std::map`, and a sorted array is slow for the falling
/// addresses that `mmap` hands out.
template <typename Value>
class RangeMap {
public:
    struct Entry {
        AddressRange range;
        Value value;
    };

    /// The lowest entry that overlaps `range`.
    std::optional<Entry> first_in(AddressRange range) const {
        const Entry* found = nullptr;
        for (std::uint32_t at = root_; at != none;) {
            const Node& node = nodes_[at];
            const bool ends_later = node.entry.range.end > range.begin;
            found = ends_later ? &node.entry : found;
            at = ends_later ? node.lower : node.higher;
        }
        return found != nullptr && !found->range.within(range).empty() ? std::optional(*found)
                                                                       : std::nullopt;
    }

    std::optional<Entry> at(std::uintptr_t address) const {
        return first_in({address, address + 1});
    }

    /// Calls `visit(entry)` for those that overlap `range`, lowest first. It may change the map
    /// within that entry's range.
    template <typename Visit>
    void for_each_in(AddressRange range, Visit visit) const {
        while (const std::optional<Entry> entry = first_in(range)) {
            visit(*entry);
            range.begin = entry->range.end;
        }
    }

    template <typename Visit>
    void for_each(Visit visit) const {
        for_each_in({0, UINTPTR_MAX}, visit);
    }

    /// The range must not overlap any entry.
    void insert(AddressRange range, Value value) {
        if (range.empty()) {
            return;
        }
        std::uint32_t added = first_free_;
        if (added == none) {
            added = nodes_.count();
            nodes_.push_back({});
        }
        first_free_ = nodes_[added].lower;
        nodes_[added] = {{range, value}};
        const auto [lower, higher] = split(root_, range.begin);
        root_ = join(join(lower, added), higher);
    }

    /// Removes the range from all entries. Calls `on_cut(entry, cut)` with each affected entry as
    /// it was, and the part that it lost.
    template <typename OnCut>
    void erase(AddressRange range, OnCut on_cut) {
        for_each_in(range, [&](const Entry& entry) {
            remove(entry.range.begin);
            insert({entry.range.begin, range.begin}, entry.value);
            insert({range.end, entry.range.end}, entry.value);
            on_cut(entry, entry.range.within(range));
        });
    }

    void erase(AddressRange range) {
        erase(range, [](const Entry& /*entry*/, AddressRange /*cut*/) {});
    }

private:
    static constexpr std::uint32_t none = ~0U;

    struct Node {
        Entry entry;
        std::uint32_t lower = none;  ///< in a free node, the next free one
        std::uint32_t higher = none;
    };

    std::uint64_t priority_of(std::uint32_t node) const {
        return mix_hash(0, mix_hash(0, nodes_[node].entry.range.begin));
    }

    /// Splits a tree into the nodes that begin below `address` and all others.
    std::pair<std::uint32_t, std::uint32_t> split(std::uint32_t tree, std::uintptr_t address) {
        if (tree == none) {
            return {none, none};
        }
        Node& node = nodes_[tree];
        if (node.entry.range.begin < address) {
            const auto [lower, higher] = split(node.higher, address);
            node.higher = lower;
            return {tree, higher};
        }
        const auto [lower, higher] = split(node.lower, address);
        node.lower = higher;
        return {lower, tree};
    }

    std::uint32_t join(std::uint32_t lower, std::uint32_t higher) {
        if (lower == none || higher == none) {
            return lower == none ? higher : lower;
        }
        if (priority_of(lower) > priority_of(higher)) {
            nodes_[lower].higher = join(nodes_[lower].higher, higher);
            return lower;
        }
        nodes_[higher].lower = join(lower, nodes_[higher].lower);
        return higher;
    }

    void remove(std::uintptr_t begin) {
        const auto [lower, rest] = split(root_, begin);
        const auto [removed, higher] = split(rest, begin + 1);
        nodes_[removed].lower = std::exchange(first_free_, removed);
        root_ = join(lower, higher);
    }

    Vector<Node> nodes_;
    std::uint32_t root_ = none;
    std::uint32_t first_free_ = none;
};

}  // namespace heapscope
