#pragma once

#include "heapscope/inspect/call_finder.h"
#include "heapscope/inspect/process.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::inspect {

/// Adds up blocks and mappings by site, or by caller where they have no site.
class SiteTally {
public:
    SiteTally(const Process& process, recorder::Recorder& recorder)
        : process_(process), recorder_(recorder) {}

    // The references are valid until the next call.
    format::SiteUses& of(const LiveBlock& block);
    format::SiteUses& of(const recorder::Mapping& mapping);

    /// Creates sites for the largest callers of unrecorded blocks, and returns the sums of all
    /// sites.
    Vector<recorder::InspectedSite> finish(CallFinder& calls);

    // Call these two only after `finish`, and while its `calls` still exists.

    /// The site under which the block's bytes were counted.
    recorder::SiteId counted_site(const LiveBlock& block);
    /// Like `counted_site`, but it also names some callers that were too small for `finish`.
    recorder::SiteId named_site(const LiveBlock& block);

private:
    /// The unrecorded blocks or mappings of one caller.
    struct Unrecorded {
        format::CallerTag tag{};
        std::uintptr_t call = 0;
        std::uint8_t site_flags = 0;
        format::SiteUses use;
        recorder::SiteId counted_site = recorder::SiteId::none;
        recorder::SiteId named_site = recorder::SiteId::none;
    };

    format::SiteUses& of(recorder::SiteId site);
    Unrecorded& entry_of(const Unrecorded& caller);
    Unrecorded& entry_of(const LiveBlock& block);
    recorder::SiteId name(Unrecorded& caller);

    const Process& process_;
    recorder::Recorder& recorder_;
    CallFinder* calls_ = nullptr;
    /// The number of names is limited, because each may mean reading debug information while the
    /// program waits.
    std::size_t names_left_ = 0;
    Vector<format::SiteUses> by_site_;
    WordMap<Unrecorded> by_caller_;
};

}  // namespace heapscope::inspect
