// The rules of `heapscope check`. docs/ci.md states them for users.
#pragma once

#include <functional>

#include "heapscope/analysis/activity.h"
#include "heapscope/analysis/culprits.h"
#include "heapscope/analysis/growth/growth.h"
#include "heapscope/analysis/peak.h"

namespace heapscope::analysis {

inline constexpr std::size_t most_culprits = 3;

/// One process of the run to compare with.
struct BaselineProcess {
    profile::Process process;
    Peak peak;
    std::vector<profile::Lack> lacks;  ///< its own, and those of its run
    bool has_whole_heap = true;
    /// Reads those at its peak, which are wanted only once the budget is broken.
    std::function<StackTable()> stacks;
};

struct Budgets {
    std::optional<std::int64_t> max_peak;
    std::optional<std::int64_t> max_heap;
    std::optional<double> max_growth;  ///< bytes a step
    std::optional<std::int64_t> max_resident;
    std::optional<double> max_resident_growth;
    std::optional<std::vector<BaselineProcess>> baseline;
    Measure baseline_of = Measure::recorded;
    double tolerance_percent = 0;
    bool allow_incomplete = false;
    bool allow_uncounted = false;
    bool allow_stepless = false;
    growth::Options growth;

    bool judges_steps() const { return max_growth || max_resident_growth; }
};

enum class BudgetKind : std::uint8_t { peak, heap, growth, resident, resident_growth, baseline };

constexpr bool is_per_step(BudgetKind kind) {
    return kind == BudgetKind::growth || kind == BudgetKind::resident_growth;
}

/// From the most serious down.
enum class Outcome : std::uint8_t { broken, unknown, met, skipped };

/// Why a budget that is not broken cannot be called met.
enum class Doubt : std::uint8_t {
    none,
    nothing_recorded,
    lack,
    blank_profile,
    no_series,
    serves_the_steps,  ///< it takes none, and is a parent or a helper of a process that does
    undecided,
    unmeasured,       ///< a site gains blocks, and noise hides their bytes
    unsaved_peak,     ///< without the ignored stacks, the peak may lie between two saved states
    racing_peak,      ///< threads may have been above the peak that was seen
    no_whole_peak,    ///< the file is a Massif file, or an early profile
    attached,         ///< the heap from before the attach is unknown
    no_resident,      ///< the file has no resident sizes
    unmeasured_peak,  ///< the resident size may have been higher between two measurements
    undecided_resident,
    no_resident_in_baseline,
    not_in_baseline,
    lack_in_baseline,
    no_whole_peak_in_baseline,
    attached_baseline,
    other_measure,  ///< of the baseline and the run, one counts pages and the other blocks
};

struct BudgetResult {
    BudgetKind kind = BudgetKind::peak;
    Outcome outcome = Outcome::unknown;
    Doubt doubt = Doubt::none;
    Measure measure = Measure::recorded;
    /// The process's, as far as this budget is concerned.
    Activity activity = Activity::none;
    /// Whether what the profile lacks could hold more activity.
    bool may_have_more = false;
    std::optional<profile::Lack> lack;  ///< the one that the doubt is about
    std::optional<double> measured;
    std::optional<double> allowed;
    std::optional<std::int64_t> baseline_bytes;
    /// What --ignore left out of `measured`, if it matches any stack.
    std::optional<double> ignored;
    bool includes_ignored = false;  ///< --ignore matches, but cannot be applied to this measure
    /// For a peak, by how much that of the whole heap exceeds the recorded one.
    std::optional<std::int64_t> outside_bytes;
    bool omits_preexisting = false;  ///< for a peak: blocks from before an attach lie outside it
    std::int64_t slack_bytes = 0;    ///< with `Doubt::unmeasured_peak`
    /// If broken, worst first. Those of a growth budget are in `ProcessCheck::growth`.
    Culprits culprits;
};

struct ProcessCheck {
    profile::Process process;
    std::string path;
    Activity activity = Activity::none;  ///< with its mappings
    bool has_only_stacks = false;
    std::vector<profile::Lack> lacks;
    bool called_exec = false;
    std::vector<BudgetResult> results;
    /// With a growth budget. It has only the growing and undecided sites and causes.
    std::optional<growth::Growth> growth;

    Outcome outcome() const;
};

ProcessCheck check_process(const CodeModel& code, const Budgets& budgets);

/// For a process that wrote nothing. `is_after_the_run`: it may be all that there is of a later
/// one.
ProcessCheck check_blank(const std::string& path, bool is_after_the_run, const Budgets& budgets);

/// For the processes that a run lacks altogether. Gives nothing if that is allowed.
std::optional<ProcessCheck> check_missing(const profile::Lack& lack, const Budgets& budgets);

/// Skips the processes that recorded nothing if another did and, if allowed, the growth budget of
/// those that only start or help the ones that take steps. Gives the outcome of the run.
Outcome settle(std::vector<ProcessCheck>& processes, const Budgets& budgets);

}  // namespace heapscope::analysis
