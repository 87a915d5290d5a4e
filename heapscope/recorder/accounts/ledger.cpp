#include "heapscope/recorder/accounts/ledger.h"

namespace heapscope::recorder {

void Ledger::adjust(SiteId site, std::int64_t bytes) {
    if (is_recorded(site)) {
        change({.site = site, .bytes = 1, .count = 0}, bytes, changes.of(site));
    } else if (site == SiteId::unrecorded) {
        add_unrecorded(bytes, 0);
    }
}

void Ledger::tally(Block block, std::int64_t sign) {
    if (block.site == SiteId::preexisting && sign < 0) {
        frees.add(format::PreexistingFrees{block.bytes, 1});
    }
    if (block.site != SiteId::unrecorded) {
        return;
    }
    const std::uint64_t size = block.count == 1 ? block.bytes : block.bytes / block.count;
    frees.add(
        format::UnrecordedTally{size, sign < 0 ? block.count : 0, sign > 0 ? block.count : 0});
    if (block.stamp != Stamp{}) {
        frees.add(format::CallerFrees{format::tag_of(index_of(block.stamp)), size,
                                      -sign * static_cast<std::int64_t>(block.count)});
    }
}

void Ledger::count_age(Block block) {
    if (is_own(block.site)) {
        frees.add(format::CohortFrees{index_of(block.site),
                                      format::Cohort::of(index_of(block.stamp), basis.epoch),
                                      block.count, block.bytes});
    }
}

}  // namespace heapscope::recorder
