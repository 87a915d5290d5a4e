// The rules of `heapscope check`. docs/ci.md states them for users.
#pragma once

#include <functional>

#include "heapscope/analysis/activity.h"
#include "heapscope/analysis/check/culprits.h"
#include "heapscope/analysis/check/peak.h"
#include "heapscope/analysis/growth/growth.h"

namespace heapscope::analysis {

inline constexpr std::size_t most_culprits = 3;

/// One process of the run to compare with.
struct BaselineProcess {
    profile::Process process;
    Peak peak;
    std::vector<profile::Lack> lacks;  ///< its own, and those of its run
    bool has_whole_heap = true;
    /// Loads the stacks at its peak. They are needed only if the budget is broken.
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

/// Ordered from the most serious to the least.
enum class Outcome : std::uint8_t { broken, unknown, met, skipped };

/// Why a budget that is not broken cannot be called met.
enum class Doubt : std::uint8_t {
    none,
    nothing_recorded,
    lack,
    blank_profile,
    no_series,
    stepless_helper,  ///< it takes no steps, but is a parent or helper of one that does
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
    /// The process's activity in the kind of memory that this budget limits.
    Activity activity = Activity::none;
    /// Whether the process may be more active than its incomplete profile shows.
    bool may_have_more = false;
    std::optional<profile::Lack> lack;  ///< the lack that `doubt` refers to
    std::optional<double> measured;
    std::optional<double> allowed;
    std::optional<std::int64_t> baseline_bytes;
    /// What --ignore left out of `measured`, if it matches any stack.
    std::optional<double> ignored;
    bool includes_ignored = false;  ///< --ignore matches, but cannot be applied to this measure
    /// For a peak: by how much the whole heap's peak exceeds the recorded peak.
    std::optional<std::int64_t> outside_bytes;
    bool omits_preexisting = false;  ///< for a peak: blocks from before an attach lie outside it
    std::int64_t slack_bytes = 0;    ///< with `Doubt::unmeasured_peak`
    /// The lines that broke the budget, worst first. For a growth budget they are in
    /// `ProcessCheck::growth` instead.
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
    /// Present with a growth budget. It holds only the growing and undecided sites and causes.
    std::optional<growth::Growth> growth;

    Outcome outcome() const;
};

/// Returns the first lack that keeps a budget from passing. Missing function names never do, as
/// they change no figure.
std::optional<profile::Lack> first_blocking_lack(const std::vector<profile::Lack>& lacks,
                                                 const Budgets& budgets);

ProcessCheck check_process(const CodeModel& code, const Budgets& budgets);

/// Returns the result for an empty profile. See `profile::BlankProfile` for `is_after_the_run`.
ProcessCheck check_blank(const std::string& path, bool is_after_the_run, const Budgets& budgets);

/// Returns one result for all the processes that are missing from a run, or nothing if the budgets
/// allow them to be missing.
std::optional<ProcessCheck> check_missing(const profile::Lack& lack, const Budgets& budgets);

}  // namespace heapscope::analysis
