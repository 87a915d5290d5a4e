#include "heapscope/recorder/accounts/site_changes.h"

#include <new>

namespace heapscope::recorder {

// Sites are numbered in a row, so their numbers rarely collide as they are. When they do, steps of
// one would have to cross the whole row.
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
    return probe(site, [&](std::uint32_t position) {
        return position == 0 || changes_[position - 1].site == site;
    });
}

const SiteChanges::Change* SiteChanges::find(SiteId site) const {
    const std::uint32_t position = slots_[slot_of(site)];
    return position != 0 ? &changes_[position - 1] : nullptr;
}

std::uint32_t SiteChanges::find_or_add(SiteId site) {
    std::uint32_t& slot = slots_[slot_of(site)];
    if (slot != 0) {
        return slot;
    }
    // In place: a copy would wait for the stores that made the original.
    changes_.commit(new (changes_.spare(1)) Change{site, peak_number_, {}, {}} + 1);
    slot = changes_.count();
    if (4 * changes_.size() > slots_.size()) {
        mask_ = 2 * mask_ + 1;
        slots_.clear();
        slots_.grow_to(std::size_t{mask_} + 1);
        for (std::uint32_t position = 1; position <= changes_.count(); ++position) {
            slots_[slot_of(changes_[position - 1].site)] = position;
        }
    }
    return changes_.count();
}

void SiteChanges::vacate_slots() {
    for (std::uint32_t position = 1; position <= changes_.count(); ++position) {
        const auto is_own = [=](std::uint32_t found) { return found == position; };
        slots_[probe(changes_[position - 1].site, is_own)] = 0;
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
