// The rules of `heapscope check`. docs/ci.md states them for users.
#pragma once

#include <functional>

#include "heapscope/analysis/activity.h"
#include "heapscope/analysis/culprits.h"
#include "heapscope/analysis/growth/growth.h"

namespace heapscope::analysis {

inline constexpr std::size_t most_culprits = 3;

/// One process of the run to compare with.
struct BaselineProcess {
    profile::Process process;
    std::int64_t peak_bytes = 0;
    bool complete = false;
    /// Reads those at its peak, which are wanted only once the budget is broken.
    std::function<StackTable()> stacks;
};

struct Budgets {
    std::optional<std::int64_t> max_peak;
    std::optional<double> max_growth;  ///< bytes a step
    std::optional<std::vector<BaselineProcess>> baseline;
    double tolerance_percent = 0;
    bool allow_incomplete = false;
    bool allow_stepless = false;
    growth::Options growth;
};

enum class BudgetKind : std::uint8_t { peak, growth, baseline };

/// From the most serious down.
enum class Outcome : std::uint8_t { broken, unknown, met, skipped };

/// Why a budget that is not broken cannot be called met.
enum class Doubt : std::uint8_t {
    none,
    nothing_recorded,
    incomplete,
    blank_profile,
    no_series,
    serves_the_steps,  ///< it takes none, and is a parent or a helper of a process that does
    undecided,
    unmeasured,    ///< a site gains blocks, and noise hides their bytes
    unsaved_peak,  ///< without the ignored stacks, the peak may lie between two saved states
    not_in_baseline,
    incomplete_baseline,
    other_measure,  ///< of the baseline and the run, one counts pages and the other blocks
};

struct BudgetResult {
    BudgetKind kind = BudgetKind::peak;
    Outcome outcome = Outcome::unknown;
    Doubt doubt = Doubt::none;
    std::optional<double> measured;
    std::optional<double> allowed;
    std::optional<std::int64_t> baseline_bytes;
    /// What --ignore left out of `measured`, if it matches any stack.
    std::optional<double> ignored;
    /// If broken, worst first. Those of a growth budget are in `ProcessCheck::growth`.
    Culprits culprits;
};

struct ProcessCheck {
    profile::Process process;
    std::string path;
    Activity activity = Activity::none;
    /// Whether the missing end of its profile could hold more activity.
    bool may_have_more = false;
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

/// Skips the processes that recorded nothing if another did and, if allowed, the growth budget of
/// those that only start or help the ones that take steps. Gives the outcome of the run.
Outcome settle(std::vector<ProcessCheck>& processes, const Budgets& budgets);

}  // namespace heapscope::analysis
