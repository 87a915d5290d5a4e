#include "heapscope/analysis/check/outcome.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace heapscope::analysis {
namespace {

void skip(BudgetResult& result, Doubt reason) {
    result = {.kind = result.kind,
              .outcome = Outcome::skipped,
              .doubt = reason,
              .allowed = result.allowed};
}

/// The processes of a run that take steps. They show whether another process should have done so
/// too.
class SteppingProcesses {
public:
    explicit SteppingProcesses(const std::vector<ProcessCheck>& processes) {
        for (const ProcessCheck& check : processes) {
            if (check.activity != Activity::none && check.growth &&
                check.growth->summary.basis == growth::Basis::steps) {
                ranks_.emplace(check.process.run, check.process.rank);
                families_.insert(family_of(check.process));
            }
        }
    }

    /// Whether a process without steps is only a parent or a helper of these. It is not if it
    /// belongs to another run, to a rank in which no process takes steps, or to workers whose
    /// siblings do.
    bool has_helper(const ProcessCheck& check) const {
        const profile::Process& process = check.process;
        const auto next = ranks_.lower_bound({process.run, process.rank});
        const bool is_beside = !process.run.empty() && next != ranks_.end() &&
                               next->first == process.run &&
                               (!process.rank || next->second == process.rank);
        return is_beside && (check.called_exec || !families_.contains(family_of(process)));
    }

private:
    using Number = std::optional<std::int64_t>;
    using Family = std::tuple<std::string, Number, std::string>;

    static Family family_of(const profile::Process& process) {
        return {process.run, process.parent_pid, process.program};
    }

    std::set<std::pair<std::string, Number>> ranks_;
    std::set<Family> families_;
};

}  // namespace

Outcome decide_run(std::vector<ProcessCheck>& processes, const Budgets& budgets) {
    std::map<BudgetKind, Activity> most;
    for (const ProcessCheck& process : processes) {
        for (const BudgetResult& result : process.results) {
            most[result.kind] = std::max(most[result.kind], result.activity);
        }
    }
    const SteppingProcesses stepping(processes);
    Outcome outcome = Outcome::skipped;
    for (ProcessCheck& process : processes) {
        for (BudgetResult& result : process.results) {
            if (result.activity < most[result.kind] && !result.may_have_more &&
                result.outcome != Outcome::met) {
                skip(result, Doubt::nothing_recorded);
            } else if (result.doubt == Doubt::no_series && stepping.has_helper(process)) {
                if (!budgets.allow_stepless) {
                    result.doubt = Doubt::stepless_helper;
                } else if (result.may_have_more) {
                    result.doubt = Doubt::lack;
                    result.lack = first_blocking_lack(process.lacks, budgets);
                } else {
                    skip(result, Doubt::stepless_helper);
                }
            }
        }
        outcome = std::min(outcome, process.outcome());
    }
    return outcome == Outcome::skipped ? Outcome::unknown : outcome;
}

}  // namespace heapscope::analysis
