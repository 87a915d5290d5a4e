#include "heapscope/recorder/accounts/accounts.h"

namespace heapscope::recorder {
namespace {

using format::Counter;

Amount sum_of(Amount amount, const format::Counters& changes) {
    return {amount.bytes + changes[Counter::live_bytes],
            amount.blocks + changes[Counter::live_blocks]};
}

}  // namespace

Amount Accounts::live(SiteId site) const {
    const Amount amount = index_of(site) < settled_.size() ? settled_[index_of(site)] : Amount{};
    const SiteChanges::Change* change = ledger.changes.find(site);
    return change != nullptr ? sum_of(amount, change->total) : amount;
}

void Accounts::note_possible_rise(const Totals& rise) {
    for (const Total level : totals_with_slack) {
        possible_[level] = std::max(possible_[level], total(level) + rise[level]);
    }
}

void Accounts::settle(Vector<SiteChanges::Change>& changes, Frees& frees) {
    ledger.changes.move_to(changes);
    for (const SiteChanges::Change& change : changes) {
        settled_.grow_to(index_of(change.site) + 1);
        Amount& amount = settled_[index_of(change.site)];
        amount = sum_of(amount, change.total);
    }
    std::swap(ledger.frees, frees);
    ledger.frees.clear();
}

void Accounts::inherit_all(std::uint32_t site_count) {
    Totals& totals = ledger.totals;
    totals[Total::inherited_bytes] += std::exchange(totals[Total::own_bytes], 0);
    totals[Total::own_and_extra_bytes] = totals[Total::own_blocks] = 0;
    marked_peak_ = {};
    possible_ = {};
    whole_peak_bytes_ = totals[Total::whole_bytes];
    ledger.basis.epoch = 0;
    ledger.basis.inherited_sites = site_count;

    Vector<SiteChanges::Change> parents_changes;
    Frees parents_frees;
    settle(parents_changes, parents_frees);
    for (std::uint32_t site = 0; site < settled_.count(); ++site) {
        const Amount amount = std::exchange(settled_[site], {});
        if (amount.blocks != 0) {
            format::Counters& counters = ledger.changes.of(SiteId{site});
            counters[Counter::live_bytes] = amount.bytes;
            counters[Counter::live_blocks] = amount.blocks;
        }
    }
}

}  // namespace heapscope::recorder
