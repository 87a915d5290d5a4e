#include "heapscope/analysis/growth/merged.h"

#include <algorithm>
#include <tuple>

namespace heapscope::growth {
namespace {

/// Lower is more telling.
auto seriousness(const Summary& process) {
    // Over time, a process too short to judge must not keep the others from a verdict.
    const bool negligible =
        process.basis == Basis::time && (process.samples < min_steps || process.too_brief);
    return std::tuple(process.basis, negligible, process.verdict, -process.bytes_rate,
                      -static_cast<double>(process.samples));
}

}  // namespace

void MergedGrowth::add(Growth growth) {
    processes_.push_back(std::move(growth.summary));
    const Summary& added = processes_.back();
    if (seriousness(added) < seriousness(lead())) {
        lead_ = processes_.size() - 1;
    }
    if (added.basis < basis_) {
        basis_ = added.basis;
        sites_.clear();
    }
    if (!counts(added)) {
        return;
    }
    for (Site& site : growth.sites) {
        site.process = processes_.size() - 1;
        sites_.push_back(std::move(site));
    }
    std::ranges::stable_sort(sites_, {}, [](const Site& site) {
        return std::tuple(listing_group(site.pattern), -site.bytes_rate,
                          -site.blocks_rate.value_or(0));
    });
    sites_.resize(std::min(sites_.size(), max_sites_));
}

}  // namespace heapscope::growth
