#include "heapscope/recorder/accounts/ledger.h"

#include <new>

namespace heapscope::recorder {

using format::Counter;

std::uint32_t Ledger::open_change(SiteId site) {
    positions_.grow_to(index_of(site) + 1);
    settled_.grow_to(index_of(site) + 1);
    // In place: a copy would wait for the stores that made the original.
    changes_.commit(new (changes_.spare(1)) Change{site, peak_number_, {}, {}} + 1);
    return positions_[index_of(site)] = changes_.count();
}

void Ledger::renumber_peaks() {
    for (Change& change : changes_) {
        change.peak_number = 0;
    }
    peak_number_ = 1;
}

Amount Ledger::live(SiteId site) const {
    if (index_of(site) >= settled_.size()) {
        return {};
    }
    Amount amount = settled_[index_of(site)];
    if (const std::uint32_t position = positions_[index_of(site)]) {
        amount.bytes += changes_[position - 1].total[Counter::live_bytes];
        amount.blocks += changes_[position - 1].total[Counter::live_blocks];
    }
    return amount;
}

void Ledger::settle() {
    for (const Change& change : changes_) {
        settled_[index_of(change.site)] = live(change.site);
        positions_[index_of(change.site)] = 0;
    }
    changes_.clear();
}

void Ledger::restate() {
    settle();
    for (std::uint32_t site = 0; site < settled_.count(); ++site) {
        const Amount amount = std::exchange(settled_[site], {});
        if (amount.blocks != 0) {
            format::Counters& counters = changes_of(SiteId{site});
            counters[Counter::live_bytes] = amount.bytes;
            counters[Counter::live_blocks] = amount.blocks;
        }
    }
}

}  // namespace heapscope::recorder
