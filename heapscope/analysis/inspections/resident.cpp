#include "heapscope/analysis/inspections/resident.h"

#include <algorithm>

#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

using profile::Gauge;
using profile::InspectedSite;
using profile::InspectionTotal;
using profile::Profile;
using profile::SiteUse;
using profile::State;

constexpr std::size_t most_pinning_sites = 3;

/// An amount is worth mentioning only if it reaches both this size and this share of the whole.
constexpr std::int64_t least_notable_bytes = 1 << 20;
constexpr std::int64_t notable_share_divisor = 10;

bool is_notable(std::int64_t bytes, std::int64_t whole) {
    return bytes >= std::max(least_notable_bytes, whole / notable_share_divisor);
}

void take_totals(Residency& result, const profile::Inspection& inspection) {
    const format::InspectionTotals& totals = inspection.totals;
    result.allocator = inspection.allocator;
    result.resident_bytes = totals[InspectionTotal::resident];
    result.program_bytes = program_resident_bytes(inspection);
    result.swapped_bytes = totals[InspectionTotal::swapped];
    result.reserved_bytes = totals[InspectionTotal::reserved];
    result.stacks = totals[InspectionTotal::stacks];
    result.files = totals[InspectionTotal::files];
    result.profiler = totals[InspectionTotal::profiler];
    if (!result.has.whole_heap) {
        result.new_heap = totals[InspectionTotal::heap];
        result.new_mappings = totals[InspectionTotal::mappings];
        result.unknown = totals[InspectionTotal::allocator] + totals[InspectionTotal::other];
        return;
    }
    result.heap = totals[InspectionTotal::heap];
    result.allocator_bytes = totals[InspectionTotal::allocator];
    result.mappings = totals[InspectionTotal::mappings];
    result.other = totals[InspectionTotal::other];
    if (inspection.explains_allocator) {
        result.overhead = totals[InspectionTotal::overhead];
        result.pinned = totals[InspectionTotal::pinned];
        result.releasable = totals[InspectionTotal::releasable];
        result.allocator_rest =
            totals[InspectionTotal::allocator] - totals[InspectionTotal::overhead] -
            totals[InspectionTotal::pinned] - totals[InspectionTotal::releasable];
    }
}

void take_gauges(Residency& result, const Profile& profile, const State& state) {
    if (state.has_system_sizes) {
        result.resident_bytes = state.gauges[Gauge::resident_bytes];
    }
    if (state.has_resident) {
        result.program_bytes = state.program_resident_bytes();
        result.files = state.gauges[Gauge::program_file_bytes];
    }
    if (result.resident_bytes && result.program_bytes &&
        *result.resident_bytes >= *result.program_bytes && *result.program_bytes >= 0) {
        result.profiler = *result.resident_bytes - *result.program_bytes;
    }
    if (profile.has.mappings && profile.has.whole_heap) {
        result.reserved_bytes = state.gauges[Gauge::reserved_bytes];
    }
}

void take_requests(Residency& result, const Profile& profile, const State& state) {
    // One thread's sums, or the changes since an attach, cannot be compared with the resident size
    // of the whole process.
    if (profile.only_thread || !profile.has.whole_heap) {
        return;
    }
    if (profile.process.measures == "heap") {
        result.asked_heap = state.whole_bytes();
    }
    if (profile.has.mappings) {
        result.asked_mappings = state.mappings.whole();
        result.asked_stacks = state.thread_stacks.whole();
    }
}

/// Returns the state with the highest resident size. Release 1.0.0 measured it only with the
/// profiler's share included.
std::optional<std::size_t> most_resident_state(const Profile& profile) {
    const auto height = [](const State& state) {
        return std::pair(state.has_resident,
                         state.gauges[state.has_resident ? Gauge::program_resident_bytes
                                                         : Gauge::resident_bytes]);
    };
    std::optional<std::size_t> most;
    for (std::size_t index = 0; index < profile.states.size(); ++index) {
        const State& state = profile.states[index];
        if ((state.has_resident || state.has_system_sizes) &&
            (!most || height(state) > height(profile.states[*most]))) {
            most = index;
        }
    }
    return most;
}

std::vector<LineUse> lines_of(const CodeModel& code, std::span<const InspectedSite> sites,
                              format::SiteUses& ignored) {
    std::vector<InspectedSite> kept;
    for (const InspectedSite& site : sites) {
        if (code.stack_of(site.site).is_left_out) {
            ignored += site.use;
        } else if (site.use != format::SiteUses{} && site.use[SiteUse::bytes] >= 0) {
            // Negative bytes are unmapped memory from before an attach, which is left out.
            kept.push_back(site);
        }
    }
    std::vector<LineUse> lines;
    for (const auto& [key, line] : uses_by_line(code, kept, Stackless::kept)) {
        lines.push_back(line);
    }
    return lines;
}

void take_sites(Residency& result, const CodeModel& code, std::span<const InspectedSite> sites,
                std::size_t most) {
    std::vector<LineUse> lines = lines_of(code, sites, result.ignored);
    std::ranges::stable_sort(lines, std::greater(), [](const LineUse& line) {
        return std::pair(line.footprint(), line.use[SiteUse::bytes]);
    });
    for (const LineUse& line : lines) {
        if (result.sites.size() < most) {
            result.sites.push_back(listed_line(code, line));
        } else {
            ++result.unlisted_sites;
            result.unlisted += line.use;
        }
    }
    const auto pinned = [](const LineUse& line) { return line.use[SiteUse::pinned_bytes]; };
    std::ranges::stable_sort(lines, std::greater(), pinned);
    for (const LineUse& line : std::span(lines).first(std::min(lines.size(), most_pinning_sites))) {
        if (result.pinned && pinned(line) > *result.pinned / notable_share_divisor) {
            result.pinning_sites.push_back(listed_line(code, line));
        }
    }
}

}  // namespace

bool Residency::has_much_free_memory() const {
    return is_notable(pinned.value_or(0) + releasable.value_or(0), program_bytes.value_or(0));
}

bool Residency::is_far_below_peak() const {
    return program_bytes && peak_program_bytes &&
           is_notable(*peak_program_bytes - *program_bytes, *peak_program_bytes);
}

std::pair<bool, std::int64_t> Residency::weight() const {
    return {inspection.has_value(), program_bytes.value_or(resident_bytes.value_or(-1))};
}

Residency residency_of(const CodeModel& code, const ResidentQuery& query) {
    const Profile& profile = code.profile();
    const std::optional<std::size_t> most_resident = most_resident_state(profile);
    Residency result{.process = profile.process,
                     .path = profile.path,
                     .has = profile.has,
                     .only_thread = profile.only_thread,
                     .inspections = profile.inspections.size(),
                     .was_ever_measured = most_resident.has_value()};
    if (most_resident && profile.states[*most_resident].has_resident) {
        result.peak_program_bytes = profile.states.back().gauges[Gauge::resident_peak_bytes];
    }
    if (!profile.inspections.empty() || names_inspection(query.at.value_or(""))) {
        const InspectionMoment chosen = select_inspection(profile, query.at);
        const profile::Inspection& inspection = profile.inspections[chosen.index];
        result.inspection = chosen;
        result.moment = chosen.moment;
        take_totals(result, inspection);
        take_requests(result, profile, profile.states[inspection.state]);
        take_sites(result, code, inspection.sites, query.most_sites);
        return result;
    }
    result.why_not_inspected = why_not_inspected(profile);
    if (const auto state = query.at ? profile::select_state(profile, *query.at) : most_resident) {
        result.moment = moment_of(profile, *state);
        take_gauges(result, profile, profile.states[*state]);
        take_requests(result, profile, profile.states[*state]);
        if (query.lists_uninspected_sites) {
            take_sites(result, code, live_sites_at(profile, *state), query.most_sites);
        }
    }
    return result;
}

}  // namespace heapscope::analysis
