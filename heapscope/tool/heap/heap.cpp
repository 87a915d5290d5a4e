#include "heapscope/tool/heap/heap.h"

#include "heapscope/base/address_range.h"
#include "heapscope/tool/heap/zeros.h"

namespace heapscope::tool {
namespace {

/// No system can supply more, and sums of such sizes cannot overflow.
constexpr std::size_t largest_block = SIZE_MAX / 8;

std::size_t room_of_class(std::size_t size_class) {
    if (size_class <= 32) {
        return size_class * Heap::natural_alignment;
    }
    return (17 + (size_class - 33) % 16) << (5 + (size_class - 33) / 16);
}

/// Skips the pages that would receive only zeros, so that memory which the program never touched
/// does not become resident by being moved.
void copy_to_clean_pages(std::uintptr_t to, std::uintptr_t from, std::size_t bytes) {
    for (std::size_t done = 0; done < bytes;) {
        const std::size_t length =
            std::min(bytes - done, smallest_page_bytes - (to + done) % smallest_page_bytes);
        const auto* source = reinterpret_cast<const void*>(from + done);
        if (!is_zero(source, length)) {
            std::memcpy(reinterpret_cast<void*>(to + done), source, length);
        }
        done += length;
    }
}

}  // namespace

Heap::~Heap() {
    release_free_memory();
}

Span* Heap::allocate_large(std::size_t size, std::size_t room, std::size_t alignment, bool zeroed) {
    if (size > largest_block || alignment > largest_block) {
        return nullptr;
    }
    const std::size_t page_bytes = pages_.page_bytes();
    const std::size_t padding = alignment > page_bytes ? alignment - page_bytes : 0;
    Span* span = take_pages(round_up(usable_size(room) + padding + gap_bytes_, page_bytes));
    if (span == nullptr) {
        return nullptr;
    }
    span->block_address = round_up(span->start, alignment);
    span->block_size = size;
    span->block_site = recorder::SiteId::unrecorded;
    span->block_began_clean = span->use == Span::Use::clean;
    if (zeroed && !span->block_began_clean) {
        std::memset(reinterpret_cast<void*>(span->block_address), 0, usable_size(size));
    }
    span->use = Span::Use::large;
    return span;
}

HeapBlock Heap::allocate(std::size_t size, const Placement& placement) {
    const std::size_t shift = placement.shift();
    if (shift == 0) {
        return allocate(size, placement.alignment, placement.zeroed);
    }
    if (size > largest_block || shift > largest_block) {
        return {};
    }
    const HeapBlock whole =
        allocate(shift + usable_size(size), placement.alignment, placement.zeroed);
    if (!whole) {
        return {};
    }
    if (whole.slot != nullptr) {
        whole.slot->offset_or_next = static_cast<std::uint16_t>(whole.slot->offset_or_next + shift);
        whole.slot->size = static_cast<std::uint16_t>(size);
    } else {
        whole.span->block_address += shift;
        whole.span->block_size = size;
    }
    return find(whole.address + shift);
}

HeapBlock Heap::reallocate(const HeapBlock& block, std::size_t size, const Placement& placement) {
    if (size > largest_block) {
        return {};
    }
    const bool is_aligned = (block.address & (placement.alignment - 1)) == placement.shift();
    if (!is_aligned || !resize_in_place(block, size)) {
        return placement.may_move ? move(block, size, placement) : HeapBlock{};
    }
    if (const std::size_t kept = usable_size(block.size);
        placement.zeroed && kept < usable_size(size)) {
        std::memset(reinterpret_cast<void*>(block.address + kept), 0, usable_size(size) - kept);
    }
    return find(block.address);
}

HeapBlock Heap::move(const HeapBlock& block, std::size_t size, const Placement& placement) {
    HeapBlock moved;
    if (size > max_small && placement.shift() == 0) {
        // Reserve half as much again: a buffer that has grown will probably grow further, and
        // untouched pages cost nothing.
        moved = large_block(allocate_large(
            size, size + size / 2, std::max(placement.alignment, alignment_), placement.zeroed));
    }
    if (moved = moved ? moved : allocate(size, placement); !moved) {
        return {};
    }
    const std::size_t bytes = usable_size(std::min(block.size, size));
    if (moved.slot == nullptr && moved.span->block_began_clean) {
        copy_to_clean_pages(moved.address, block.address, bytes);
    } else {
        std::memcpy(reinterpret_cast<void*>(moved.address), reinterpret_cast<void*>(block.address),
                    bytes);
    }
    free(block);
    return moved;
}

bool Heap::resize_in_place(const HeapBlock& block, std::size_t size) {
    Span* span = block.span;
    if (block.slot != nullptr) {
        if (size > max_small ||
            block.slot->offset_or_next + usable_size(size) + gap_bytes_ > span->slot_bytes) {
            return false;
        }
        block.slot->size = static_cast<std::uint16_t>(size);
        return true;
    }
    const std::size_t bytes =
        round_up(block.address - span->start + usable_size(size) + gap_bytes_, pages_.page_bytes());
    if (bytes > span->bytes && !pages_.grow(span, bytes)) {
        return false;
    }
    if (size < block.size) {
        pages_.shrink(span, bytes);
    }
    span->block_size = size;
    return true;
}

Span* Heap::take_pages(std::size_t bytes) {
    if (!pages_.has_dirty(bytes)) {
        for (Span*& spare : spare_) {
            drop_spare(spare);
        }
    }
    return pages_.take(bytes);
}

Span* Heap::add_span(std::size_t size_class) {
    const std::size_t slot_bytes = room_of_class(size_class) + gap_bytes_;
    std::size_t bytes = round_up(std::max(8 * unit_bytes, 2 * slot_bytes), pages_.page_bytes());
    // Enlarge the span until the rest behind its last slot wastes no more than 1/64 of it.
    while (bytes % slot_bytes > bytes / 64) {
        bytes += pages_.page_bytes();
    }
    Span* span = take_pages(bytes);
    if (span == nullptr) {
        return nullptr;
    }
    span->use = Span::Use::small;
    span->size_class = static_cast<std::uint8_t>(size_class);
    span->slot_count = static_cast<std::uint16_t>(bytes / slot_bytes);
    span->used_slots = span->fresh_slot = span->free_slot = 0;
    span->slot_bytes = static_cast<std::uint32_t>(slot_bytes);
    span->slot_reciprocal = (std::uint64_t{1} << reciprocal_shift) / slot_bytes + 1;
    span->slots = static_cast<Slot*>(host::resize_memory(nullptr, span->slot_count * sizeof(Slot)));
    with_room_[size_class].push(span);
    return span;
}

void Heap::keep_as_spare(Span* span) {
    drop_spare(spare_[span->size_class]);
    spare_[span->size_class] = span;
}

void Heap::drop_spare(Span*& spare) {
    Span* span = std::exchange(spare, nullptr);
    if (span != nullptr && span->used_slots == 0) {
        with_room_[span->size_class].remove(span);
        host::free_memory(span->slots);
        pages_.give_back(span);
    }
}

HeapUsage Heap::usage() const {
    HeapUsage usage;
    pages_.for_each_span([&](const Span& span) {
        usage.held_bytes += span.use != Span::Use::clean ? span.bytes : 0;
    });
    for_each_block([&](const HeapBlock& block) { usage.used_bytes += usable_size(block.size); });
    return usage;
}

void Heap::release_free_memory() {
    for (Span*& spare : spare_) {
        drop_spare(spare);
    }
    pages_.purge_all();
}

}  // namespace heapscope::tool
