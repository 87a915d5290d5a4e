#include "heapscope/recorder/accounts/site_changes.h"

#include <new>

namespace heapscope::recorder {

// Sites have consecutive numbers, so the first probe needs no hash and rarely collides. Later
// probes use double hashing, because linear probing would have to cross the whole run of occupied
// slots.
template <typename IsWanted>
std::uint32_t SiteChanges::probe(SiteId site, IsWanted is_wanted) const {
    const auto step = static_cast<std::uint32_t>(mix_hash(0, index_of(site))) | 1;
    std::uint32_t slot = index_of(site) & mask_;
    while (!is_wanted(slots_[slot])) {
        slot = (slot + step) & mask_;
    }
    return slot;
}

std::uint32_t SiteChanges::slot_of(SiteId site) const {
    return probe(site,
                 [&](const Change* change) { return change == nullptr || change->site == site; });
}

const SiteChanges::Change* SiteChanges::find(SiteId site) const {
    return slots_[slot_of(site)];
}

SiteChanges::Change& SiteChanges::find_or_add(SiteId site) {
    Change*& slot = slots_[slot_of(site)];
    if (slot != nullptr) {
        return *slot;
    }
    const Change* earlier_place = changes_.data();
    // Construct it in place, because copying a temporary would stall on store forwarding.
    slot = new (changes_.spare(1)) Change{site, peak_number_, {}, {}};
    changes_.commit(slot + 1);
    if (3 * changes_.size() > slots_.size()) {
        mask_ = 2 * mask_ + 1;
        rebuild_slots();
    } else if (changes_.data() != earlier_place) {
        rebuild_slots();
    }
    return changes_.back();
}

void SiteChanges::rebuild_slots() {
    slots_.clear();
    slots_.grow_to(std::size_t{mask_} + 1);
    for (Change& change : changes_) {
        slots_[slot_of(change.site)] = &change;
    }
}

void SiteChanges::vacate_slots() {
    for (const Change& change : changes_) {
        slots_[probe(change.site, [&](const Change* found) { return found == &change; })] = nullptr;
    }
}

void SiteChanges::clear() {
    vacate_slots();
    changes_.clear();
}

void SiteChanges::move_to(Vector<Change>& to) {
    vacate_slots();
    for (Change& change : changes_) {
        change.until_peak = until_peak(change);
    }
    std::swap(changes_, to);
    changes_.clear();
}

void SiteChanges::renumber_peaks() {
    for (Change& change : changes_) {
        change.peak_number = 0;
    }
    peak_number_ = 1;
}

}  // namespace heapscope::recorder
