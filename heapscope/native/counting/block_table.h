#pragma once

#include <array>
#include <atomic>

#include "heapscope/native/counting/shadow_map.h"
#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::native {

struct BlockRecord {
    recorder::SiteId site = recorder::SiteId::none;
    recorder::Stamp stamp{};  ///< kept in `the_stamps`
    std::uint64_t bytes = 0;

    explicit operator bool() const { return site != recorder::SiteId::none; }
};

/// The site and size of each live block.
///
/// A block's first slot holds the site in its upper 27 bits, and a *form* in the lower 5:
///
///     0          There is no block.
///     1 to 17    The size is the form minus 1.
///     18, 19     The size is in the upper 27 bits of the next one or two slots.
///
/// A block that needs further slots is large enough to cover them. Their own form is 0.
class BlockTable : public ShadowMap<std::uint32_t> {
public:
    using Slot = std::uint32_t;

    static void put(Slot* slot, BlockRecord record) {
        // Sizes come at random, so a branch on them would often be mispredicted.
        const std::size_t is_long = record.bytes > slot_bytes ? 1 : 0;
        store(slot[is_long], static_cast<Slot>(record.bytes << form_bits));
        auto form = static_cast<Slot>(std::min<std::uint64_t>(record.bytes + 1, size_in_one_slot));
        if (record.bytes >> value_bits != 0) [[unlikely]] {
            store(slot[2], static_cast<Slot>(record.bytes >> value_bits << form_bits));
            form = size_in_two_slots;
        }
        store(slot[0], bits_of(record.site) | form);
    }

    /// The slot must hold a record. `peek` sees either the old site or the new one.
    static void change_site(Slot* slot, recorder::SiteId site) {
        store(slot[0], bits_of(site) | (slot[0] & form_mask));
    }

    static bool is_taken(const Slot* slot) { return (slot[0] & form_mask) != 0; }

    static void vacate(Slot* slot) { store_slot(slot[0], Slot{0}); }

    /// The slot must hold a record, and the calling thread must own the block.
    static BlockRecord get(Slot* slot) {
        // After a short block this slot is a neighbour's, and its value is not used.
        const Slot second = load_slot(slot[1]);
        const Slot first = slot[0];
        const Slot form = first & form_mask;
        const Slot if_long = 0 - static_cast<Slot>(form >= size_in_one_slot);
        std::uint64_t bytes = (if_long & (second >> form_bits)) | (~if_long & (form - 1));
        if (form == size_in_two_slots) [[unlikely]] {
            bytes |= std::uint64_t{slot[2] >> form_bits} << value_bits;
        }
        return {recorder::SiteId{(first >> form_bits) - site_shift}, {}, bytes};
    }

    /// Returns the record, if any, while its owner may be changing it. The loads acquire what
    /// `store` releases, and the first slot is read again to detect a change in between.
    static BlockRecord peek(Slot* slot) {
        const auto load = [](Slot& word) {
            return std::atomic_ref(word).load(std::memory_order_acquire);
        };
        const Slot first = load(slot[0]);
        if (!is_taken(&first)) [[likely]] {
            return {};
        }
        std::array<Slot, 3> copy{first, load(slot[1]),
                                 (first & form_mask) == size_in_two_slots ? load(slot[2]) : 0};
        return load(slot[0]) == first ? get(copy.data()) : BlockRecord{};
    }

private:
    static constexpr unsigned form_bits = 5;
    static constexpr unsigned value_bits = 32 - form_bits;
    static constexpr Slot form_mask = (1U << form_bits) - 1;
    static constexpr Slot size_in_one_slot = slot_bytes + 2;
    static constexpr Slot size_in_two_slots = slot_bytes + 3;
    static constexpr Slot site_shift = 0U - index_of(recorder::SiteId::ignored);

    /// Release, so that `peek` sees a record's size once it sees the first slot, and sees that the
    /// old record is gone once it sees a new size.
    static void store(Slot& slot, Slot value) {
        std::atomic_ref(slot).store(value, std::memory_order_release);
    }

    /// The special sites have the highest ids. Adding `site_shift` wraps them round to small ones.
    static Slot bits_of(recorder::SiteId site) {
        return (index_of(site) + site_shift) << form_bits;
    }
};

}  // namespace heapscope::native
