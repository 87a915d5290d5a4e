#include "heapscope/recorder/accounts.h"

namespace heapscope::recorder {

void Accounts::adjust(SiteId site, std::int64_t bytes) {
    if (is_recorded(site)) {
        change({site, 1, 0, 0}, bytes);
    } else if (site == SiteId::unrecorded) {
        unrecorded.bytes += bytes;
    }
}

void Accounts::tally(const Block& block, std::uint64_t Tally::*event) {
    tallies[block.count == 1 ? block.bytes : block.bytes / block.count].*event += block.count;
}

void Accounts::inherit_all() {
    inherited_bytes += own.bytes;
    own = {};
    extra_bytes = 0;
    marked_peak_bytes_ = 0;
    tallies.clear();
    ledger.restate();
}

}  // namespace heapscope::recorder
