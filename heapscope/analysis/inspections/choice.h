// Which of a profile's inspections a command is about.
#pragma once

#include "heapscope/analysis/summary.h"

namespace heapscope::analysis {

/// An inspection, with what is needed to describe it to the user.
struct InspectionMoment {
    std::size_t index = 0;  ///< in `Profile::inspections`, and the N of `inspection:N`
    profile::InspectionReason reason = profile::InspectionReason::request;
    /// The step that triggered it, or else its own checkpoint.
    Moment moment;
    /// The program had already freed most of what it held, or was exiting.
    bool is_in_teardown = false;
};

/// Whether an inspection came too late to show the program at work. That is so at exit, and once
/// the program holds less than half as much as a step earlier and never gets back to that. An
/// inspection that the user requested is never too late.
bool is_in_teardown(const profile::Profile& profile, const profile::Inspection& inspection);

/// The same for a growth analysis, which has found the state `last_judged` to be the last before
/// the teardown. That allows a stricter test: a later inspection must still have 90% of its bytes.
/// It may then be the one at exit.
bool is_in_teardown(const profile::Profile& profile, const profile::Inspection& inspection,
                    std::size_t last_judged);

InspectionMoment inspection_moment(const profile::Profile& profile, std::size_t index);

/// The inspection that goes with the selected state. `inspection:N` names one directly, and a
/// duration means the last one by then. Without a selector it is the last before the program's
/// teardown, or else the first. Throws `Error`, saying what could be chosen.
InspectionMoment select_inspection(const profile::Profile& profile,
                                   const std::optional<std::string>& selector);

/// Returns the run's warning that it could not inspect, or an empty string.
std::string why_not_inspected(const profile::Profile& profile);

/// Whether the selector is of the form `inspection:N`.
bool names_inspection(std::string_view selector);

}  // namespace heapscope::analysis
