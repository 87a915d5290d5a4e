#include "heapscope/analysis/growth/held_by.h"

#include <algorithm>

#include "heapscope/analysis/inspections/choice.h"

namespace heapscope::growth {

using analysis::Holder;
using analysis::Holdings;
using analysis::Threads;

std::int64_t HeldBy::weight_of(const Holder& holder) const {
    return is_by_gain ? std::max<std::int64_t>(holder.gained_bytes.value_or(holder.bytes), 0)
                      : holder.bytes;
}

double HeldBy::share_of(const Holder& holder) const {
    double total = 0;
    for (const Holder& any : holders) {
        total += static_cast<double>(weight_of(any));
    }
    // Blocks of no bytes can grow too.
    return total == 0 ? 1 / static_cast<double>(holders.size())
                      : static_cast<double>(weight_of(holder)) / total;
}

void HeldBy::add(HeldBy other) {
    if (holders.empty()) {
        *this = std::move(other);
        return;
    }
    if (other.holders.empty()) {
        return;
    }
    std::map<std::string, std::size_t> positions;
    for (std::size_t i = 0; i < holders.size(); ++i) {
        positions.emplace(root_key(holders[i].root, Threads::joined), i);
    }
    for (Holder& part : other.holders) {
        const auto found = positions.find(root_key(part.root, Threads::joined));
        if (found == positions.end()) {
            holders.push_back(std::move(part));
            continue;
        }
        Holder& sum = holders[found->second];
        sum.root.join(part.root);
        sum.bytes += part.bytes;
        sum.blocks += part.blocks;
        sum.gained_bytes = sum.gained_bytes && part.gained_bytes
                               ? std::optional(*sum.gained_bytes + *part.gained_bytes)
                               : std::nullopt;
    }
    is_by_gain &= other.is_by_gain;
    is_at_exit |= other.is_at_exit;
    has_unseen |= other.has_unseen;
    sort();
}

void HeldBy::sort() {
    std::ranges::stable_sort(holders, std::greater(), [&](const Holder& holder) {
        return std::pair(weight_of(holder), holder.blocks);
    });
}

MissingHolders why_no_holders(const profile::Profile& profile) {
    using Reason = MissingHolders::Reason;
    if (profile.inspections.empty()) {
        const std::string refusal = analysis::why_not_inspected(profile);
        return {refusal.empty() ? Reason::no_inspection : Reason::refused, refusal};
    }
    MissingHolders missing{Reason::no_record};
    for (const profile::Inspection& inspection : profile.inspections) {
        if (inspection.holders && !inspection.holders->problem.empty()) {
            return {Reason::failed_scan, inspection.holders->problem};
        }
        missing.reason = inspection.holders ? Reason::other_time : missing.reason;
    }
    return missing;
}

CauseHolders::CauseHolders(const analysis::CodeModel& code, const Span& span) : code_(code) {
    if (span.states.empty()) {
        return;
    }
    for (const profile::Inspection* inspection :
         usable_inspections(code.profile(), span.range, span.states.back())) {
        if (const profile::Holders* record = analysis::scan_of(*inspection)) {
            Scan scan{inspection, inspection->reason == profile::InspectionReason::exit};
            for (const profile::Holding& holding : record->holdings) {
                scan.by_fingerprint[code.stack_of(holding.site).fingerprint].push_back(&holding);
            }
            scans_.push_back(std::move(scan));
        }
    }
}

HeldBy CauseHolders::find(const std::set<std::size_t>& fingerprints) {
    // Use the scan in which the cause has the most bytes. The last scan may be too late, since a
    // small cause can be freed before the heap as a whole shrinks. A scan at exit is used only if
    // no other saw the blocks.
    std::vector<std::int64_t> bytes;
    std::optional<std::size_t> fullest;
    for (const Scan& scan : scans_) {
        const Holdings holdings = scan.holdings_of(fingerprints);
        bytes.push_back(analysis::bytes_of(holdings));
        if (!holdings.empty() &&
            (!fullest || (!scan.is_at_exit && bytes.back() >= bytes[*fullest]))) {
            fullest = bytes.size() - 1;
        }
    }
    if (!fullest) {
        return {};
    }
    Scan& scan = scans_[*fullest];
    HeldBy held{.holders = finder_of(scan).holders_of(scan.holdings_of(fingerprints)),
                .is_at_exit = scan.is_at_exit,
                .has_unseen = analysis::scan_of(*scan.inspection)->totals != format::ScanTotals{}};
    // The gain is over the later half of the rise, which is past the warm-up and above the noise.
    const std::int64_t most = bytes[*fullest];
    const std::int64_t least = std::ranges::min(std::span(bytes).first(*fullest + 1));
    for (std::size_t i = *fullest; least < most && !held.is_by_gain && i-- > 0;) {
        if (bytes[i] <= least + (most - least) / 2) {
            finder_of(scans_[i]).set_gains(held.holders, scans_[i].holdings_of(fingerprints));
            held.is_by_gain = true;
        }
    }
    held.sort();
    return held;
}

Holdings CauseHolders::Scan::holdings_of(const std::set<std::size_t>& fingerprints) const {
    Holdings holdings;
    for (const std::size_t fingerprint : fingerprints) {
        if (const auto found = by_fingerprint.find(fingerprint); found != by_fingerprint.end()) {
            holdings.insert(holdings.end(), found->second.begin(), found->second.end());
        }
    }
    return holdings;
}

analysis::HolderFinder& CauseHolders::finder_of(Scan& scan) const {
    return scan.finder ? *scan.finder
                       : scan.finder.emplace(code_, *scan.inspection, Threads::joined);
}

}  // namespace heapscope::growth
