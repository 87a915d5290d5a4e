#include "heapscope/inspect/site_tally.h"

namespace heapscope::inspect {

using format::SiteUse;
using format::SiteUses;
using recorder::SiteId;

SiteUses& SiteTally::of(SiteId site) {
    by_site_.grow_to(index_of(site) + 1);
    return by_site_[index_of(site)];
}

SiteUses& SiteTally::of(const Unrecorded& caller) {
    const std::uint64_t key = (caller.call + index_of(caller.tag)) << 8 | caller.site_flags;
    Unrecorded* known = by_caller_.find(key);
    return (known != nullptr ? *known : by_caller_[key] = caller).use;
}

SiteUses& SiteTally::of(const LiveBlock& block) {
    if (is_recorded(block.site)) {
        return of(block.site);
    }
    return of(Unrecorded{.tag = block.site == SiteId::unrecorded ? block.caller
                                                                 : format::CallerTag::unknown});
}

SiteUses& SiteTally::of(const recorder::Mapping& mapping) {
    if (is_recorded(mapping.mapper.site)) {
        return of(mapping.mapper.site);
    }
    return of(Unrecorded{.call = mapping.mapper.call, .site_flags = site_flag_of(mapping.kind)});
}

Vector<recorder::InspectedSite> SiteTally::finish(const Process& process, CallFinder& calls,
                                                  recorder::Recorder& recorder) {
    // Naming a call may mean reading debug information while the program waits.
    constexpr std::size_t most_named = 200;
    const auto weight = [](const Unrecorded& caller) {
        return caller.use[SiteUse::bytes] + caller.use[SiteUse::pinned_bytes];
    };
    Vector<Unrecorded> callers;
    for (const auto& [key, caller] : by_caller_) {
        callers.push_back(caller);
    }
    std::sort(callers.begin(), callers.end(),
              [&](const auto& one, const auto& other) { return weight(one) > weight(other); });
    for (std::size_t place = 0; place < callers.size(); ++place) {
        const Unrecorded& caller = callers[place];
        std::uintptr_t call = 0;
        if (place < most_named) {
            call = caller.call != 0 ? caller.call : calls.find(caller.tag);
        }
        const recorder::FrameId frame =
            call != 0 ? process.frame_at(call) : recorder::FrameId::none;
        of(recorder.unrecorded_site(frame, caller.site_flags)) += caller.use;
    }

    Vector<recorder::InspectedSite> sites;
    for (std::uint32_t site = 0; site < by_site_.count(); ++site) {
        if (by_site_[site].mask() != 0) {
            sites.push_back({SiteId{site}, by_site_[site]});
        }
    }
    return sites;
}

}  // namespace heapscope::inspect
