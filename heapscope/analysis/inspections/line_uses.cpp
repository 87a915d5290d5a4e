#include "heapscope/analysis/inspections/line_uses.h"

#include <algorithm>
#include <tuple>

#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {

using profile::InspectedSite;
using profile::SiteUse;

ListedLine listed_line(const CodeModel& code, const LineUse& line) {
    return {line, code.call_stack_of(line.site), code.profile().site(line.site).kind};
}

LineUses::key_type line_use_key(const CodeModel& code, profile::SiteId site) {
    return {code.profile().site(site).kind,
            line_key(code.place(code.stack_of(site).cause_place()))};
}

LineUses uses_by_line(const CodeModel& code, std::span<const InspectedSite> sites,
                      Stackless stackless) {
    std::vector<InspectedSite> largest_first(sites.begin(), sites.end());
    std::ranges::stable_sort(largest_first, std::greater(), [&](const InspectedSite& site) {
        return std::tuple(!code.profile().site(site.site).unrecorded,
                          site.use[SiteUse::resident_bytes], site.use[SiteUse::bytes]);
    });
    LineUses lines;
    for (const auto& [id, use] : largest_first) {
        if (const profile::Site& site = code.profile().site(id);
            stackless == Stackless::kept || !code.profile().stacks[site.stack].empty()) {
            LineUse& line = lines.try_emplace(line_use_key(code, id), LineUse{id}).first->second;
            line.use += use;
            line.unrecorded_bytes += site.unrecorded ? use[SiteUse::bytes] : 0;
            line.inherited_bytes += site.inherited ? use[SiteUse::bytes] : 0;
        }
    }
    return lines;
}

std::vector<InspectedSite> live_sites_at(const profile::Profile& profile, std::size_t state) {
    const std::vector<profile::Counters> heap = profile::counters_at(profile, state);
    const std::vector<profile::Counters> mapped = profile::mapping_counters_at(profile, state);
    std::vector<InspectedSite> sites;
    for (std::size_t i = 0; i < profile.sites.size(); ++i) {
        profile::Counters live = heap[i];
        live += mapped[i];
        if (live[profile::Counter::live_bytes] > 0) {
            sites.push_back({static_cast<profile::SiteId>(i)});
            sites.back().use[SiteUse::bytes] = live[profile::Counter::live_bytes];
            sites.back().use[SiteUse::blocks] = live[profile::Counter::live_blocks];
        }
    }
    return sites;
}

std::int64_t program_resident_bytes(const profile::Inspection& inspection) {
    return inspection.totals[profile::InspectionTotal::resident] -
           inspection.totals[profile::InspectionTotal::profiler];
}

}  // namespace heapscope::analysis
