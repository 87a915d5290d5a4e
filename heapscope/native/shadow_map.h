#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

#include "heapscope/native/memory.h"
#include "heapscope/recorder/resident/page_map.h"

namespace heapscope::native {

// An inspection reads the slots while their owners may write them, so those accesses are atomic.
// They are relaxed, because the allocator orders the handing over of a block between threads.

template <typename Slot>
[[gnu::always_inline]] inline Slot load_slot(Slot& slot) {
    return std::atomic_ref(slot).load(std::memory_order_relaxed);
}

template <typename Slot>
[[gnu::always_inline]] inline void store_slot(Slot& slot, Slot value) {
    std::atomic_ref(slot).store(value, std::memory_order_relaxed);
}

/// A slot for each 16 bytes of address space, kept beside the heap so that its layout stays the
/// allocator's own. There is no search, and no lock: a block's slots belong to whoever holds it.
template <typename Slot>
class ShadowMap {
public:
    static constexpr std::size_t slot_bytes = 16;

    bool open() {
        leaves_ = static_cast<Leaf*>(reserve_memory(leaf_count * sizeof(Leaf)));
        return leaves_ != nullptr;
    }

    /// No other thread may be using it.
    void close() {
        for (LeafHeader* leaf = last_leaf_.exchange(nullptr); leaf != nullptr;) {
            host::free_memory(std::exchange(leaf, leaf->earlier));
        }
        if (leaves_ != nullptr) {
            host::free_memory(std::exchange(leaves_, nullptr));
        }
    }

    /// Null if no block was ever near. Two further slots always follow.
    Slot* find(const void* block) const {
        Slot* leaf = leaf_of(block).load(std::memory_order_acquire);
        return leaf != nullptr ? leaf + position_of(block) : nullptr;
    }

    /// Null if memory has run out.
    Slot* find_or_add(const void* block) {
        Slot* slot = find(block);
        return slot != nullptr ? slot : add_leaf(block);
    }

    /// Calls `visit(slots, address)` for the slots of each page that may hold a record, with the
    /// address that the first of them stands for. It reads no page that was never touched.
    template <typename Visit>
    void for_each_used_page(recorder::PageMap& page_map, Visit visit) const {
        Vector<std::size_t> leaves;
        for_each_page_of(page_map, std::span(leaves_, leaf_count), [&](std::span<Leaf> page) {
            for (const Leaf& leaf : page) {
                if (leaf.load() != nullptr) {
                    leaves.push_back(static_cast<std::size_t>(&leaf - leaves_));
                }
            }
        });
        for (const std::size_t leaf : leaves) {
            const std::span slots(leaves_[leaf].load(), leaf_slots);
            const std::uintptr_t first = (leaf / 2 << leaf_bits) + leaf % 2 * 8;
            for_each_page_of(page_map, slots, [&](std::span<Slot> page) {
                visit(page,
                      first + static_cast<std::size_t>(page.data() - slots.data()) * slot_bytes);
            });
        }
    }

private:
    template <typename Item, typename Visit>
    static void for_each_page_of(recorder::PageMap& page_map, std::span<Item> items, Visit visit) {
        const AddressRange all = AddressRange::of(items.data(), items.size_bytes());
        page_map.for_each_page(all, [&](std::uintptr_t page, recorder::PageMap::Entry /*entry*/) {
            const AddressRange part = all.within({page, page + host::page_bytes()});
            visit(
                items.subspan((part.begin - all.begin) / sizeof(Item), part.size() / sizeof(Item)));
        });
    }

    using Leaf = std::atomic<Slot*>;

    /// Comes before a leaf's slots, so that `close` need not search the table.
    struct alignas(16) LeafHeader {
        LeafHeader* earlier;
    };

    static constexpr unsigned address_bits = 48;
    /// A leaf takes 32 MiB of address space.
    static constexpr unsigned leaf_bits = 29 - std::countr_zero(sizeof(Slot));
    static constexpr std::size_t leaf_slots = (std::size_t{1} << leaf_bits) / slot_bytes;
    static constexpr std::size_t leaf_count = std::size_t{2} << (address_bits - leaf_bits);

    /// jemalloc and tcmalloc have blocks of 8 bytes. Those at odd places get leaves of their own.
    Leaf& leaf_of(const void* block) const {
        const auto address = reinterpret_cast<std::uintptr_t>(block);
        return leaves_[((address >> leaf_bits) * 2 + address / 8 % 2) % leaf_count];
    }

    static std::size_t position_of(const void* block) {
        return reinterpret_cast<std::uintptr_t>(block) / slot_bytes % leaf_slots;
    }

    /// Of two threads that race here, one wastes address space.
    [[gnu::noinline]] Slot* add_leaf(const void* block) {
        if (auto* leaf = static_cast<LeafHeader*>(
                reserve_memory(sizeof(LeafHeader) + (leaf_slots + 2) * sizeof(Slot)))) {
            leaf->earlier = last_leaf_.exchange(leaf);
            Slot* none = nullptr;
            leaf_of(block).compare_exchange_strong(none, reinterpret_cast<Slot*>(leaf + 1));
        }
        return find(block);
    }

    Leaf* leaves_ = nullptr;
    std::atomic<LeafHeader*> last_leaf_ = nullptr;
};

}  // namespace heapscope::native
