// Which of a profile's scans for pointers a command is about, and which it is compared with.
#pragma once

#include "heapscope/analysis/inspections/choice.h"
#include "heapscope/analysis/inspections/holder.h"

namespace heapscope::analysis {

struct ChosenScan {
    profile::Process process;
    std::string path;
    InspectionMoment inspection;
    std::size_t inspections = 0;
    /// Why this inspection has no scan; see `profile::Holders::problem`.
    std::string problem;
    /// If the default inspection was passed over because it has no scan, the reason for that.
    std::string skipped_problem;
    format::ScanTotals unseen;
    /// The latest earlier inspection that has a scan.
    std::optional<InspectionMoment> earlier;
    /// The blocks from before an attach are in none of its figures.
    bool is_attached = false;
};

/// Like `select_inspection`, but the default is one that has a scan, if any does. Throws `Error` if
/// the inspection has no holders record.
ChosenScan select_scan(const profile::Profile& profile, const std::optional<std::string>& selector);

}  // namespace heapscope::analysis
