#pragma once

#include <bit>
#include <cstring>

#include "heapscope/tool/heap/page_heap.h"
#include "heapscope/tool/heap/usage.h"

namespace heapscope::tool {

/// A live block, which converts to false if there is none. Do not declare one `const` on the
/// allocation path: GCC then keeps it in memory, where copying it stalls.
struct HeapBlock {
    std::uintptr_t address = 0;
    std::size_t size = 0;
    recorder::SiteId* site = nullptr;
    Span* span = nullptr;
    /// Null for a large block.
    Slot* slot = nullptr;

    recorder::Stamp& stamp() const { return slot != nullptr ? slot->stamp : span->block_stamp; }
    explicit operator bool() const { return address != 0; }
};

/// What some allocators' own functions can ask of a block.
struct Placement {
    /// A power of two. It is the byte at `offset` in the block that is aligned.
    std::size_t alignment = 1;
    std::size_t offset = 0;
    /// The new bytes are zero.
    bool zeroed = false;
    bool may_move = true;

    /// How far past an aligned address the block begins.
    std::size_t shift() const { return (0 - offset) & (alignment - 1); }
};

/// The program's heap. Blocks below 64 KiB come from slots of a size class, and larger ones get a
/// span of their own. All metadata is kept apart from the blocks, out of reach of an overrun or a
/// write after a free, and foreign addresses are recognised.
class Heap {
public:
    static constexpr std::size_t natural_alignment = 16;

    /// `least_alignment` is a power of two, and the program may use a block up to a multiple of it.
    /// A gap follows each block, so that a small overrun misses the next one, as under glibc.
    explicit Heap(std::size_t least_alignment, std::size_t least_gap = 0)
        : alignment_(std::max(least_alignment, natural_alignment)),
          gap_bytes_(round_up(std::max(least_gap, natural_alignment), natural_alignment)) {}
    Heap(const Heap&) = delete;
    Heap& operator=(const Heap&) = delete;
    ~Heap();

    /// The block's site and stamp are the caller's to set. `alignment` is 0 or a power of two.
    HeapBlock allocate(std::size_t size, std::size_t alignment = 0, bool zeroed = false) {
        alignment = std::max(alignment, alignment_);
        if (size > max_small || alignment > max_small / 2 || room_for(size, alignment) > max_small)
            [[unlikely]] {
            return large_block(allocate_large(size, size, alignment, zeroed));
        }
        const std::size_t size_class = class_of(room_for(size, alignment));
        Span* span = with_room_[size_class].first();
        if (span == nullptr) [[unlikely]] {
            if (span = add_span(size_class); span == nullptr) {
                return {};
            }
        }
        HeapBlock block = take_slot(span, size, alignment);
        if (zeroed) {
            std::memset(reinterpret_cast<void*>(block.address), 0, usable_size(size));
        }
        return block;
    }

    HeapBlock allocate(std::size_t size, const Placement& placement);

    /// The block that starts at `address`.
    HeapBlock find(std::uintptr_t address) const {
        HeapBlock block = block_near(address);
        return block.address == address ? block : HeapBlock{};
    }

    HeapBlock find_containing(std::uintptr_t address) const {
        HeapBlock block = block_near(address);
        return address - block.address < block.size ? block : HeapBlock{};
    }

    void free(const HeapBlock& block) {
        Span* span = block.span;
        if (block.slot == nullptr) [[unlikely]] {
            pages_.give_back(span);
            return;
        }
        *block.slot = {recorder::SiteId::none, {}, 0, span->free_slot};
        span->free_slot = static_cast<std::uint16_t>(block.slot - span->slots);
        if (span->used_slots-- == span->slot_count) [[unlikely]] {
            with_room_[span->size_class].push(span);
        }
        if (span->used_slots == 0 && span != spare_[span->size_class]) [[unlikely]] {
            keep_as_spare(span);
        }
    }

    /// Keeps the block in place if the new size fits. If there is no memory, the old block stays as
    /// it is.
    HeapBlock reallocate(const HeapBlock& block, std::size_t size, const Placement& placement = {});

    std::size_t usable_size(std::size_t size) const { return round_up(size, alignment_); }
    std::size_t gap_bytes() const { return gap_bytes_; }
    template <typename Visit>
    void for_each_block(Visit visit) const {
        pages_.for_each_span([&](const Span& span) {
            if (span.use == Span::Use::large) {
                visit(block_near(span.start));
            }
            const std::size_t slots = span.use == Span::Use::small ? span.fresh_slot : 0;
            for (std::size_t index = 0; index < slots; ++index) {
                if (HeapBlock block = block_near(span.start + index * span.slot_bytes)) {
                    visit(block);
                }
            }
        });
    }
    /// This walks all blocks, so that the allocation path need not keep a total.
    HeapUsage usage() const;
    void release_free_memory();

private:
    static constexpr std::size_t max_small = 65535;
    static constexpr std::size_t class_count = 145;

    /// Steps of 16 bytes up to 512, then 16 steps for each doubling.
    static std::size_t class_of(std::size_t room) {
        if (room <= 512) {
            return room / natural_alignment;
        }
        const auto shift = static_cast<std::size_t>(std::bit_width(room - 1)) - 5;
        return 16 * (shift - 4) + ((room - 1) >> shift) + 1;
    }

    std::size_t room_for(std::size_t size, std::size_t alignment) const {
        return usable_size(size) + alignment - natural_alignment;
    }

    HeapBlock take_slot(Span* span, std::size_t size, std::size_t alignment) {
        const std::uint16_t index = span->free_slot;
        Slot& slot = span->slots[index];
        span->free_slot = index == span->fresh_slot ? ++span->fresh_slot : slot.offset_or_next;
        if (++span->used_slots == span->slot_count) [[unlikely]] {
            with_room_[span->size_class].remove(span);
        }
        const std::uintptr_t start = span->start + std::size_t{index} * span->slot_bytes;
        const std::uintptr_t address = round_up(start, alignment);
        slot = {recorder::SiteId::unrecorded,
                {},
                static_cast<std::uint16_t>(size),
                static_cast<std::uint16_t>(address - start)};
        return {address, size, &slot.site, span, &slot};
    }

    /// The block whose slot or span holds `address`.
    HeapBlock block_near(std::uintptr_t address) const {
        Span* span = pages_.span_at(address);
        if (span == nullptr || span->use != Span::Use::small) [[unlikely]] {
            return span != nullptr && span->use == Span::Use::large ? large_block(span)
                                                                    : HeapBlock{};
        }
        const auto index = static_cast<std::size_t>(
            ((address - span->start) * span->slot_reciprocal) >> reciprocal_shift);
        if (index >= span->fresh_slot || span->slots[index].site == recorder::SiteId::none) {
            return {};
        }
        Slot& slot = span->slots[index];
        return {span->start + index * span->slot_bytes + slot.offset_or_next, slot.size, &slot.site,
                span, &slot};
    }

    static HeapBlock large_block(Span* span) {
        if (span == nullptr) {
            return {};
        }
        return {span->block_address, span->block_size, &span->block_site, span, nullptr};
    }

    Span* allocate_large(std::size_t size, std::size_t room, std::size_t alignment, bool zeroed);
    HeapBlock move(const HeapBlock& block, std::size_t size, const Placement& placement);
    bool resize_in_place(const HeapBlock& block, std::size_t size);
    Span* take_pages(std::size_t bytes);
    Span* add_span(std::size_t size_class);
    void keep_as_spare(Span* span);
    void drop_spare(Span*& spare);

    static constexpr unsigned reciprocal_shift = 40;

    std::size_t alignment_;
    std::size_t gap_bytes_;
    PageHeap pages_;
    std::array<SpanList, class_count> with_room_;
    /// For each class, the span that became empty last. It is kept, so that allocating and freeing
    /// a single block in a loop does not create a span each time.
    std::array<Span*, class_count> spare_{};
};

}  // namespace heapscope::tool
