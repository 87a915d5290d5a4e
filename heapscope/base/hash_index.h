#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "heapscope/base/vector.h"

namespace heapscope {

constexpr std::uint64_t mix_hash(std::uint64_t hash, std::uint64_t word) {
    const std::uint64_t product = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return product ^ (product >> 32);
}

constexpr std::uint64_t hash_of_text(std::string_view text) {
    std::uint64_t hash = 0;
    for (const char c : text) {
        hash = hash * 131 + static_cast<unsigned char>(c);
    }
    return mix_hash(text.size(), hash);
}

/// An open-addressing hash index over an array that the caller owns. It stores only positions.
class HashIndex {
public:
    /// The position of the item with this hash for which `matches(position)` holds.
    template <typename Matches>
    std::optional<std::uint32_t> find(std::uint64_t hash, Matches matches) const {
        if (used_ == 0) {
            return std::nullopt;
        }
        const auto tag = static_cast<std::uint32_t>(hash);
        for (std::size_t at = tag & mask(); slots_[at].position != vacant; at = (at + 1) & mask()) {
            if (slots_[at].tag == tag && matches(slots_[at].position)) {
                return slots_[at].position;
            }
        }
        return std::nullopt;
    }

    void insert(std::uint64_t hash, std::uint32_t position) {
        if (4 * ++used_ > 3 * slots_.size()) {
            grow();
        }
        place({static_cast<std::uint32_t>(hash), position});
    }

    /// A mostly empty table is shrunk, so that clearing never costs more than the insertions did.
    void clear() {
        const std::size_t size = slots_.size() > 8 * used_ ? 0 : slots_.size();
        slots_.clear();
        slots_.grow_to(size);
        used_ = 0;
    }

private:
    static constexpr std::uint32_t vacant = ~0U;

    struct Slot {
        std::uint32_t tag = 0;
        std::uint32_t position = vacant;
    };

    std::size_t mask() const { return slots_.size() - 1; }

    void place(Slot slot) {
        std::size_t at = slot.tag & mask();
        while (slots_[at].position != vacant) {
            at = (at + 1) & mask();
        }
        slots_[at] = slot;
    }

    [[gnu::noinline]] void grow() {
        const Vector<Slot> old = std::move(slots_);
        slots_ = {};
        slots_.grow_to(std::max<std::size_t>(8, 2 * old.size()));
        for (const Slot slot : old) {
            if (slot.position != vacant) {
                place(slot);
            }
        }
    }

    Vector<Slot> slots_;
    std::size_t used_ = 0;
};

/// A map from numbers to plain values, which iterates in the order of insertion.
template <typename Value>
class WordMap {
public:
    struct Entry {
        std::uint64_t key;
        Value value;
    };

    Value* find(std::uint64_t key) {
        const auto position = index_.find(
            mix_hash(0, key), [&](std::uint32_t at) { return entries_[at].key == key; });
        return position ? &entries_[*position].value : nullptr;
    }

    Value& operator[](std::uint64_t key) {
        if (Value* value = find(key)) {
            return *value;
        }
        index_.insert(mix_hash(0, key), entries_.count());
        return entries_.push_back({key, Value{}}).value;
    }

    Entry* begin() { return entries_.begin(); }
    Entry* end() { return entries_.end(); }
    const Entry* begin() const { return entries_.begin(); }
    const Entry* end() const { return entries_.end(); }
    std::size_t size() const { return entries_.size(); }

    void clear() {
        index_.clear();
        entries_.clear();
    }

private:
    HashIndex index_;
    Vector<Entry> entries_;
};

}  // namespace heapscope
