#include "heapscope/analysis/growth/resident_parts.h"

#include <algorithm>
#include <array>

#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/analysis/inspections/line_uses.h"
#include "heapscope/analysis/outside_heap.h"

namespace heapscope::growth {
namespace {

using analysis::CodeModel;
using analysis::LineUse;
using analysis::LineUses;
using profile::Gauge;
using profile::Inspection;
using profile::InspectionTotal;
using profile::MemoryKind;
using profile::Profile;
using profile::SiteUse;
using profile::State;

constexpr std::size_t most_lines = 3;

constexpr std::array<std::pair<Part, InspectionTotal>, 6> inspected_parts{
    {{Part::heap, InspectionTotal::heap},
     {Part::allocator, InspectionTotal::allocator},
     {Part::mappings, InspectionTotal::mappings},
     {Part::stacks, InspectionTotal::stacks},
     {Part::files, InspectionTotal::files},
     {Part::other, InspectionTotal::other}}};

std::int64_t resident_of(const State& state) {
    return state.program_resident_bytes();
}

std::int64_t files_of(const State& state) {
    return state.gauges[Gauge::program_file_bytes];
}

/// Blocks from before an attach are only ever subtracted, so that replacing them is no rise.
std::int64_t heap_of(const State& state) {
    return state.whole_bytes() - state.preexisting_freed_bytes;
}

Part part_of(MemoryKind kind) {
    if (kind == MemoryKind::heap) {
        return Part::heap;
    }
    return kind == MemoryKind::mapping ? Part::mappings : Part::stacks;
}

/// Guesses the part without an inspection. A part accounts for the rise if it gains half as much.
ResidentRise infer_part(const Profile& profile, const Measurements& recent) {
    const auto rate = [&](auto value_of) { return fitted_rate(profile, recent, value_of); };
    const double half = rate(resident_of) / 2;
    if (rate(files_of) >= half) {
        return {.part = Part::files};
    }
    // Stacks come last, because little of a stack is ever touched.
    const std::array<std::pair<Part, double>, 3> sizes{
        {{Part::heap, rate(heap_of)},
         {Part::mappings, rate([](const State& state) { return state.mappings.whole(); })},
         {Part::stacks, rate([](const State& state) { return state.thread_stacks.whole(); })}}};
    for (const auto& [part, size_rate] : sizes) {
        if (size_rate >= half) {
            return {.part = part, .follows_sizes = true};
        }
    }
    const double excess = rate([](const State& state) {
        return std::max<std::int64_t>(0, resident_of(state) - files_of(state) -
                                             state.whole_bytes() - state.mappings.whole() -
                                             state.thread_stacks.whole());
    });
    // The excess may well be mappings that were not recorded, or blocks from before an attach.
    const bool knows_all = profile.has.mappings && profile.has.whole_heap;
    return {.part = excess >= half && knows_all ? Part::beyond_blocks : Part::anonymous};
}

/// Chooses the inspection to compare the last one with. Among those with a clearly lower resident
/// size, it is the latest up to `first_state`, or else the first. Returns null if none is lower.
const Inspection* earlier_inspection(std::span<const Inspection* const> inspections,
                                     std::size_t first_state) {
    const Inspection* earlier = nullptr;
    for (const Inspection* inspection : inspections) {
        const std::int64_t gain = analysis::program_resident_bytes(*inspections.back()) -
                                  analysis::program_resident_bytes(*inspection);
        if (static_cast<double>(gain) >= threshold::resident_noise &&
            (earlier == nullptr || inspection->state <= first_state + 1)) {
            earlier = inspection;
        }
    }
    return earlier;
}

/// Returns the part under which `part` is reported. After an attach, an inspection cannot tell
/// older blocks and mappings from the allocator's share, so all of those count as anonymous.
Part reported_part(const Profile& profile, Part part) {
    const bool is_known = profile.has.whole_heap || part == Part::stacks || part == Part::files;
    return is_known ? part : Part::anonymous;
}

std::vector<std::pair<Part, std::int64_t>> parts_of(const Profile& profile,
                                                    const format::InspectionTotals& totals) {
    std::map<Part, std::int64_t> sums;
    for (const auto& [part, total] : inspected_parts) {
        sums[reported_part(profile, part)] += totals[total];
    }
    std::vector<std::pair<Part, std::int64_t>> parts(sums.begin(), sums.end());
    std::ranges::stable_sort(parts, std::greater(), &std::pair<Part, std::int64_t>::second);
    return parts;
}

std::optional<AllocatorShare> allocator_share(const format::InspectionTotals& totals,
                                              bool is_known) {
    if (!is_known) {
        return std::nullopt;
    }
    return AllocatorShare{totals[InspectionTotal::releasable], totals[InspectionTotal::pinned]};
}

/// Returns the few lines whose `weight_of(kind, line)` is a large enough share of `total`.
template <typename Weight>
std::vector<ResidentLine> leading_lines(const CodeModel& code, const LineUses& uses,
                                        std::int64_t total, Weight weight_of) {
    std::multimap<std::int64_t, const LineUse*, std::greater<>> ranked;
    for (const auto& [key, line] : uses) {
        if (const std::int64_t weight = weight_of(key.first, line);
            weight > 0 && static_cast<double>(weight) >=
                              threshold::least_line_share * static_cast<double>(total)) {
            ranked.emplace(weight, &line);
        }
    }
    std::vector<ResidentLine> lines;
    for (auto next = ranked.begin(); next != ranked.end() && lines.size() < most_lines; ++next) {
        const LineUse& line = *next->second;
        lines.push_back({code.call_stack_of(line.site), code.profile().site(line.site).kind,
                         line.use[SiteUse::resident_bytes], line.use[SiteUse::pinned_bytes]});
    }
    return lines;
}

void compare_inspections(const CodeModel& code, const Inspection& earlier, const Inspection& later,
                         ResidentRise& rise) {
    const Profile& profile = code.profile();
    rise.inspections = 2;
    rise.parts = parts_of(profile, later.totals - earlier.totals);
    rise.allocator = allocator_share(later.totals - earlier.totals,
                                     earlier.explains_allocator && later.explains_allocator);
    rise.follows_sizes =
        rise.follows_sizes && reported_part(profile, rise.part) == rise.parts.front().first;
    rise.part = rise.follows_sizes ? rise.part : rise.parts.front().first;
    LineUses gains = analysis::uses_by_line(code, later.sites);
    for (const auto& [key, line] : analysis::uses_by_line(code, earlier.sites)) {
        if (const auto gain = gains.find(key); gain != gains.end()) {
            gain->second.use -= line.use;
        }
    }
    rise.lines = leading_lines(
        code, gains,
        analysis::program_resident_bytes(later) - analysis::program_resident_bytes(earlier),
        [&](MemoryKind, const LineUse& line) {
            // After an attach, new blocks may only replace old ones, so count only the pages that
            // were touched beyond them.
            const std::int64_t added = std::max<std::int64_t>(line.use[SiteUse::bytes], 0);
            return line.footprint() - (profile.has.whole_heap ? 0 : added);
        });
}

/// Returns the anonymous part that most likely gained `gain` while the blocks' sizes stayed level.
/// Lines that are fully resident cannot gain more, so the other lines and parts are tried first.
Part likeliest_part(const Inspection& inspection, const LineUses& uses, std::int64_t gain,
                    const ResidentRise& rise) {
    std::map<Part, std::int64_t> open{
        {Part::allocator, inspection.totals[InspectionTotal::allocator]},
        {Part::other, inspection.totals[InspectionTotal::other]}};
    for (const auto& [key, line] : uses) {
        const std::int64_t resident = line.use[SiteUse::resident_bytes];
        open[part_of(key.first)] += resident < line.use[SiteUse::bytes] ? resident : 0;
    }
    const auto largest =
        std::ranges::max_element(open, {}, [](const auto& part) { return part.second; });
    if (largest->second >= gain) {
        return largest->first;
    }
    return rise.parts[rise.parts[0].first == Part::files ? 1 : 0].first;
}

void read_inspection(const CodeModel& code, const Inspection& inspection, std::int64_t gain,
                     ResidentRise& rise) {
    const LineUses uses = analysis::uses_by_line(code, inspection.sites);
    rise.inspections = 1;
    rise.parts = parts_of(code.profile(), inspection.totals);
    rise.allocator = allocator_share(inspection.totals, inspection.explains_allocator);
    if (rise.part >= Part::beyond_blocks) {
        rise.part = likeliest_part(inspection, uses, gain, rise);
    }
    const auto part =
        std::ranges::find(rise.parts, rise.part, &std::pair<Part, std::int64_t>::first);
    rise.lines = leading_lines(code, uses, part->second, [&](MemoryKind kind, const LineUse& line) {
        if (rise.part == Part::allocator) {
            return line.use[SiteUse::pinned_bytes];
        }
        return part_of(kind) == rise.part ? line.use[SiteUse::resident_bytes] : 0;
    });
}

}  // namespace

double fitted_rate(const Profile& profile, const Measurements& measurements,
                   std::int64_t (*value_of)(const State&)) {
    double mean = 0;
    for (const Measurement& measurement : measurements) {
        mean += measurement.position;
    }
    mean /= static_cast<double>(measurements.size());
    const std::int64_t first = value_of(profile.states[measurements.front().state]);
    double moment = 0;
    double spread = 0;
    for (const auto& [state, position] : measurements) {
        moment += (position - mean) * static_cast<double>(value_of(profile.states[state]) - first);
        spread += (position - mean) * (position - mean);
    }
    return moment / spread;
}

std::string_view part_name(Part part) {
    static constexpr std::array<std::string_view, 8> names{
        "heap", "allocator", "mappings", "stacks", "files", "other", "", ""};
    return names[static_cast<std::size_t>(part)];
}

ResidentRise explain_rise(const CodeModel& code, StateRange range, const Measurements& recent) {
    const Profile& profile = code.profile();
    ResidentRise rise = infer_part(profile, recent);
    const std::vector<const Inspection*> inspections =
        usable_inspections(profile, range, recent.back().state);
    if (const Inspection* earlier = earlier_inspection(inspections, recent.front().state)) {
        compare_inspections(code, *earlier, *inspections.back(), rise);
    } else if (profile.has.whole_heap && !inspections.empty() &&
               inspections.back()->state >= recent.front().state) {
        const std::int64_t gain = analysis::program_resident_bytes(*inspections.back()) -
                                  resident_of(profile.states[recent.front().state]);
        read_inspection(code, *inspections.back(), gain, rise);
    }
    if (rise.part == Part::mappings || rise.part == Part::anonymous) {
        rise.managed_heap = analysis::largest_managed_heap(code, recent.back().state);
    }
    return rise;
}

}  // namespace heapscope::growth
