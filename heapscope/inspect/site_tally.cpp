#include "heapscope/inspect/site_tally.h"

namespace heapscope::inspect {

using format::SiteUse;
using format::SiteUses;
using recorder::SiteId;

SiteUses& SiteTally::of(SiteId site) {
    by_site_.grow_to(index_of(site) + 1);
    return by_site_[index_of(site)];
}

SiteTally::Unrecorded& SiteTally::entry_of(const Unrecorded& caller) {
    const std::uint64_t key = (caller.call + index_of(caller.tag)) << 8 | caller.site_flags;
    Unrecorded* known = by_caller_.find(key);
    return known != nullptr ? *known : by_caller_[key] = caller;
}

SiteTally::Unrecorded& SiteTally::entry_of(const LiveBlock& block) {
    return entry_of(Unrecorded{
        .tag = block.site == SiteId::unrecorded ? block.caller : format::CallerTag::unknown});
}

SiteUses& SiteTally::of(const LiveBlock& block) {
    return is_recorded(block.site) ? of(block.site) : entry_of(block).use;
}

SiteUses& SiteTally::of(const recorder::Mapping& mapping) {
    if (is_recorded(mapping.mapper.site)) {
        return of(mapping.mapper.site);
    }
    return entry_of(
               Unrecorded{.call = mapping.mapper.call, .site_flags = site_flag_of(mapping.kind)})
        .use;
}

SiteId SiteTally::name(Unrecorded& caller) {
    if (caller.named_site == SiteId::none && names_left_ > 0) {
        --names_left_;
        const std::uintptr_t call = caller.call != 0 ? caller.call : calls_->find(caller.tag);
        caller.named_site = recorder_.unrecorded_site(
            call != 0 ? process_.frame_at(call) : recorder::FrameId::none, caller.site_flags);
    }
    return caller.named_site != SiteId::none
               ? caller.named_site
               : recorder_.unrecorded_site(recorder::FrameId::none, caller.site_flags);
}

SiteId SiteTally::counted_site(const LiveBlock& block) {
    return is_recorded(block.site) ? block.site : entry_of(block).counted_site;
}

SiteId SiteTally::named_site(const LiveBlock& block) {
    return is_recorded(block.site) ? block.site : name(entry_of(block));
}

Vector<recorder::InspectedSite> SiteTally::finish(CallFinder& calls) {
    constexpr std::size_t most_named = 200;
    Vector<Unrecorded*> callers;
    for (auto& [key, caller] : by_caller_) {
        callers.push_back(&caller);
    }
    std::ranges::sort(callers, std::greater(), [](const Unrecorded* caller) {
        return caller->use[SiteUse::bytes] + caller->use[SiteUse::pinned_bytes];
    });
    calls_ = &calls;
    names_left_ = most_named;
    for (Unrecorded* caller : callers) {
        caller->counted_site = name(*caller);
        of(caller->counted_site) += caller->use;
    }
    // Allow as many names again for the blocks on the holders' paths.
    names_left_ = most_named;

    Vector<recorder::InspectedSite> sites;
    for (std::uint32_t site = 0; site < by_site_.count(); ++site) {
        if (by_site_[site].mask() != 0) {
            sites.push_back({SiteId{site}, by_site_[site]});
        }
    }
    return sites;
}

}  // namespace heapscope::inspect
