#pragma once

#include <atomic>
#include <bit>
#include <cstdint>

#include "heapscope/native/host/memory.h"
#include "heapscope/recorder/resident/page_map.h"

namespace heapscope::native {

/// The kernel stays within this many bits of address, unless a mapping asks for a higher place.
inline constexpr unsigned usual_address_bits = 48;
#if defined(__aarch64__)
inline constexpr unsigned most_address_bits = 52;
#else
inline constexpr unsigned most_address_bits = usual_address_bits;
#endif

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

/// Shadow memory with a slot for each 16 bytes of address space. It lies apart from the heap, whose
/// layout therefore stays the allocator's own. It needs no lock, because only the thread that owns
/// a block writes to that block's slots.
///
/// An address selects an entry of a *directory*, which points to a *leaf* of slots. The bits above
/// `address_bits`, where arm64 keeps a pointer's tag, are ignored.
template <typename Slot, unsigned address_bits = most_address_bits>
class ShadowMap {
public:
    static constexpr std::size_t slot_bytes = 16;

    bool open() {
        leaves_ = static_cast<Leaf*>(reserve_memory(usual_leaf_count * sizeof(Leaf)));
        return leaves_ != nullptr;
    }

    /// No other thread may be using it.
    void close() {
        for (Header* piece = last_piece_.exchange(nullptr); piece != nullptr;) {
            host::free_memory(std::exchange(piece, piece->earlier));
        }
        high_leaves_ = nullptr;
        if (leaves_ != nullptr) {
            host::free_memory(std::exchange(leaves_, nullptr));
        }
    }

    /// Returns null if the address has no leaf yet. Two further slots always follow the result.
    Slot* find(const void* block) const {
        const std::size_t index = leaf_index_of(block);
        const Leaf* directory = leaves_;
        // The loads acquire, because another thread may have just mapped what they point to.
        if (is_high(index)) [[unlikely]] {
            directory = high_leaves_.load(std::memory_order_acquire);
            if (directory == nullptr) {
                return nullptr;
            }
        }
        Slot* leaf = directory[index].load(std::memory_order_acquire);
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
        for_each_used_page_in({leaves_, usual_leaf_count}, page_map, visit);
        if (Leaf* high = high_leaves_.load()) {
            for_each_used_page_in({high, leaf_count}, page_map, visit);
        }
    }

private:
    using Leaf = std::atomic<Slot*>;

    template <typename Visit>
    static void for_each_used_page_in(std::span<Leaf> directory, recorder::PageMap& page_map,
                                      Visit& visit) {
        Vector<std::size_t> used;
        for_each_page_of(page_map, directory, [&](std::span<Leaf> page) {
            for (const Leaf& leaf : page) {
                if (leaf.load() != nullptr) {
                    used.push_back(static_cast<std::size_t>(&leaf - directory.data()));
                }
            }
        });
        for (const std::size_t index : used) {
            const std::span slots(directory[index].load(), leaf_slots);
            const std::uintptr_t first = (index / 2 << leaf_bits) + index % 2 * 8;
            for_each_page_of(page_map, slots, [&](std::span<Slot> page) {
                visit(page,
                      first + static_cast<std::size_t>(page.data() - slots.data()) * slot_bytes);
            });
        }
    }

    template <typename Item, typename Visit>
    static void for_each_page_of(recorder::PageMap& page_map, std::span<Item> items, Visit visit) {
        const AddressRange all = AddressRange::of(items.data(), items.size_bytes());
        page_map.for_each_page(all, [&](std::uintptr_t page, recorder::PageMap::Entry /*entry*/) {
            const AddressRange part = all.within({page, page + host::page_bytes()});
            visit(
                items.subspan((part.begin - all.begin) / sizeof(Item), part.size() / sizeof(Item)));
        });
    }

    /// Links all that was added on demand, so that `close` need not search the directories.
    struct alignas(16) Header {
        Header* earlier;
    };

    /// A leaf takes 32 MiB of address space.
    static constexpr unsigned leaf_bits = 29 - std::countr_zero(sizeof(Slot));
    static constexpr std::size_t leaf_slots = (std::size_t{1} << leaf_bits) / slot_bytes;
    static constexpr std::size_t leaf_count = std::size_t{2} << (address_bits - leaf_bits);
    static constexpr std::size_t usual_leaf_count = std::size_t{2}
                                                    << (usual_address_bits - leaf_bits);

    /// jemalloc and tcmalloc have blocks of 8 bytes, so two may lie within one slot's 16 bytes. The
    /// upper ones get leaves of their own.
    static std::size_t leaf_index_of(const void* block) {
        const auto address = reinterpret_cast<std::uintptr_t>(block);
        return ((address >> leaf_bits) * 2 + address / 8 % 2) % leaf_count;
    }

    static bool is_high(std::size_t index) {
        return leaf_count > usual_leaf_count && index >= usual_leaf_count;
    }

    static std::size_t position_of(const void* block) {
        return reinterpret_cast<std::uintptr_t>(block) / slot_bytes % leaf_slots;
    }

    /// Points `link` at `count` zeroed items, unless it is set already or memory has run out. If
    /// two threads race, the loser's items stay unused, which costs only address space.
    template <typename Item>
    Item* ensure_items(std::atomic<Item*>& link, std::size_t count) {
        if (link == nullptr) {
            if (auto* piece =
                    static_cast<Header*>(reserve_memory(sizeof(Header) + count * sizeof(Item)))) {
                piece->earlier = last_piece_.exchange(piece);
                Item* none = nullptr;
                link.compare_exchange_strong(none, reinterpret_cast<Item*>(piece + 1));
            }
        }
        return link;
    }

    [[gnu::noinline]] Slot* add_leaf(const void* block) {
        const std::size_t index = leaf_index_of(block);
        if (Leaf* directory = is_high(index) ? ensure_items(high_leaves_, leaf_count) : leaves_) {
            ensure_items(directory[index], leaf_slots + 2);
        }
        return find(block);
    }

    Leaf* leaves_ = nullptr;
    /// The directory for higher addresses takes 512 MiB of address space, so it is made on demand.
    std::atomic<Leaf*> high_leaves_ = nullptr;
    std::atomic<Header*> last_piece_ = nullptr;
};

}  // namespace heapscope::native
