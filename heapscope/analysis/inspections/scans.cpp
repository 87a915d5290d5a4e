#include "heapscope/analysis/inspections/scans.h"

#include <fmt/format.h>

#include "heapscope/profile/error.h"

namespace heapscope::analysis {
namespace {

using profile::Profile;

std::optional<InspectionMoment> scan_before(const Profile& profile, std::size_t index) {
    while (index-- > 0) {
        if (scan_of(profile.inspections[index]) != nullptr) {
            return inspection_moment(profile, index);
        }
    }
    return std::nullopt;
}

std::optional<InspectionMoment> scan_after(const Profile& profile, std::size_t index) {
    while (++index < profile.inspections.size()) {
        if (scan_of(profile.inspections[index]) != nullptr) {
            return inspection_moment(profile, index);
        }
    }
    return std::nullopt;
}

}  // namespace

ChosenScan select_scan(const Profile& profile, const std::optional<std::string>& selector) {
    ChosenScan chosen{profile.process, profile.path, select_inspection(profile, selector),
                      profile.inspections.size()};
    const std::size_t wanted = chosen.inspection.index;
    if (const profile::Inspection& first = profile.inspections[wanted];
        !selector && scan_of(first) == nullptr) {
        const std::optional<InspectionMoment> before = scan_before(profile, wanted);
        if (const auto other = before ? before : scan_after(profile, wanted)) {
            chosen.inspection = *other;
            chosen.skipped_problem =
                first.holders ? first.holders->problem : "its profile is cut off there";
        }
    }
    const std::optional<profile::Holders>& holders =
        profile.inspections[chosen.inspection.index].holders;
    if (!holders) {
        throw Error(
            fmt::format("{}: inspection:{} does not say what holds the blocks, as the file {}",
                        profile.path, chosen.inspection.index,
                        profile.complete ? "is from an older heapscope; record it again"
                                         : "is cut off there or is from an older heapscope"));
    }
    chosen.problem = holders->problem;
    chosen.is_attached = !profile.has.whole_heap;
    chosen.unseen = holders->totals;
    if (chosen.problem.empty()) {
        chosen.earlier = scan_before(profile, chosen.inspection.index);
    }
    return chosen;
}

}  // namespace heapscope::analysis
