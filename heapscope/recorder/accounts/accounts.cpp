#include "heapscope/recorder/accounts/accounts.h"

namespace heapscope::recorder {

void Accounts::adjust(SiteId site, std::int64_t bytes) {
    if (is_recorded(site)) {
        change({.site = site, .bytes = 1, .count = 0}, bytes);
    } else if (site == SiteId::unrecorded) {
        unrecorded.bytes += bytes;
    }
    raise_whole_peak();
}

void Accounts::tally(const Block& block, std::int64_t sign) {
    const std::uint64_t size = block.count == 1 ? block.bytes : block.bytes / block.count;
    frees.add(
        format::UnrecordedTally{size, sign < 0 ? block.count : 0, sign > 0 ? block.count : 0});
    if (block.stamp != Stamp{}) {
        frees.add(format::CallerFrees{format::tag_of(index_of(block.stamp)), size,
                                      -sign * static_cast<std::int64_t>(block.count)});
    }
}

void Accounts::count_age(const Block& block) {
    if (!sites_.is_inherited(block.site)) {
        frees.add(format::CohortFrees{index_of(block.site),
                                      format::Cohort::of(index_of(block.stamp), epoch), block.count,
                                      block.bytes});
    }
}

void Accounts::inherit_all() {
    inherited_bytes += own.bytes;
    own = {};
    extra_bytes = 0;
    marked_peak_ = {};
    whole_peak_bytes_ = inherited_bytes + unrecorded.bytes;
    frees.clear();
    epoch = 0;
    ledger.restate();
}

}  // namespace heapscope::recorder
