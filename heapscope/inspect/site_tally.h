#pragma once

#include "heapscope/inspect/call_finder.h"
#include "heapscope/inspect/process.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::inspect {

/// Adds up blocks and mappings by site, or by caller where they have no site.
class SiteTally {
public:
    // The results last until the next call.
    format::SiteUses& of(const LiveBlock& block);
    format::SiteUses& of(const recorder::Mapping& mapping);

    /// Gives the callers sites too.
    Vector<recorder::InspectedSite> finish(const Process& process, CallFinder& calls,
                                           recorder::Recorder& recorder);

private:
    /// Of one caller and kind.
    struct Unrecorded {
        format::CallerTag tag{};
        std::uintptr_t call = 0;
        std::uint8_t site_flags = 0;
        format::SiteUses use;
    };

    format::SiteUses& of(recorder::SiteId site);
    format::SiteUses& of(const Unrecorded& caller);

    Vector<format::SiteUses> by_site_;
    WordMap<Unrecorded> by_caller_;
};

}  // namespace heapscope::inspect
