#pragma once

#include <cstddef>
#include <cstdint>

#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::tool {

/// A unit is the smallest page that the heap can have. Its tables count in units.
inline constexpr unsigned unit_shift = 13;
inline constexpr std::size_t unit_bytes = std::size_t{1} << unit_shift;

constexpr std::size_t round_up(std::size_t value, std::size_t power_of_two) {
    return (value + power_of_two - 1) & ~(power_of_two - 1);
}

/// The record of a small block. It is kept away from the block, out of reach of an overrun.
struct Slot {
    recorder::SiteId site;  ///< `none` while free
    recorder::Stamp stamp;
    std::uint16_t size;
    /// In a live slot, the padding that aligns the block. In a free one, the index of the next free
    /// slot.
    std::uint16_t offset_or_next;
};

/// A run of pages. It is free, or holds one large block, or holds the slots of one size class.
struct Span {
    enum class Use : std::uint8_t { none, dirty, clean, small, large };

    std::uintptr_t start = 0;
    std::size_t bytes = 0;
    Use use = Use::none;

    std::uint8_t size_class = 0;
    std::uint16_t slot_count = 0;
    std::uint16_t used_slots = 0;
    /// Slots from here on have never been used, and their records are not initialised.
    std::uint16_t fresh_slot = 0;
    /// The head of the free list. The list ends with `fresh_slot`.
    std::uint16_t free_slot = 0;
    std::uint32_t slot_bytes = 0;
    std::uint64_t slot_reciprocal = 0;
    Slot* slots = nullptr;

    Span* previous = nullptr;
    Span* next = nullptr;

    std::uintptr_t block_address = 0;
    std::size_t block_size = 0;
    recorder::SiteId block_site = recorder::SiteId::none;
    recorder::Stamp block_stamp{};
    /// Whether the span was clean when the block got it.
    bool block_began_clean = false;

    /// The mapping that the span was cut from.
    std::uintptr_t mapping = 0;
    std::size_t mapping_bytes = 0;

    std::uintptr_t end() const { return start + bytes; }
};

class SpanList {
public:
    Span* first() const { return first_; }

    void push(Span* span) {
        span->previous = nullptr;
        span->next = first_;
        if (first_ != nullptr) {
            first_->previous = span;
        }
        first_ = span;
    }

    void remove(Span* span) {
        (span->previous != nullptr ? span->previous->next : first_) = span->next;
        if (span->next != nullptr) {
            span->next->previous = span->previous;
        }
    }

private:
    Span* first_ = nullptr;
};

}  // namespace heapscope::tool
