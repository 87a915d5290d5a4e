#include "heapscope/analysis/budgets.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "heapscope/analysis/peak.h"
#include "heapscope/analysis/rebuild.h"
#include "heapscope/base/text.h"

namespace heapscope::analysis {
namespace {

using profile::Profile;

BudgetResult compare(BudgetKind kind, double measured, double allowed) {
    // A sum of rates such as thirds is not exact in binary.
    const double rounding = kind == BudgetKind::growth ? 1 + 1e-12 : 1;
    return {.kind = kind,
            .outcome = measured > allowed * rounding ? Outcome::broken : Outcome::met,
            .measured = measured,
            .allowed = allowed};
}

/// A broken budget stays broken: more data could only make it worse.
void cast_doubt(BudgetResult& result, Doubt doubt) {
    if (result.outcome != Outcome::broken && result.doubt == Doubt::none) {
        result.outcome = Outcome::unknown;
        result.doubt = doubt;
    }
}

BudgetResult compare_peak(BudgetKind kind, const CodeModel& code, const Peak& peak,
                          double allowed) {
    BudgetResult result = compare(kind, static_cast<double>(peak.bytes), allowed);
    if (std::ranges::any_of(code.stacks(), &Stack::is_left_out)) {
        result.ignored = static_cast<double>(peak.ignored_bytes);
    }
    if (static_cast<double>(peak.at_most) > allowed) {
        cast_doubt(result, Doubt::unsaved_peak);
    }
    return result;
}

BudgetResult check_peak(const CodeModel& code, const Peak& peak, std::int64_t allowed) {
    BudgetResult result = compare_peak(BudgetKind::peak, code, peak, static_cast<double>(allowed));
    if (result.outcome == Outcome::broken) {
        result.culprits = largest_rises(stacks_at(code, peak), most_culprits);
    }
    return result;
}

BudgetResult check_growth(const growth::Summary& growth, double allowed) {
    if (growth.basis != growth::Basis::steps || growth.verdict == growth::Verdict::undecided) {
        return {.kind = BudgetKind::growth,
                .doubt = growth.basis == growth::Basis::steps ? Doubt::undecided : Doubt::no_series,
                .allowed = allowed};
    }
    BudgetResult result = compare(BudgetKind::growth, growth.bytes_rate, allowed);
    result.ignored =
        growth.ignored_stacks > 0 ? std::optional(growth.ignored_bytes_rate) : std::nullopt;
    if (!growth.exact_rate && growth.bytes_rate == 0 && allowed == 0) {
        cast_doubt(result, Doubt::unmeasured);
    }
    if (growth.undecided_bytes_rate > 0 &&
        growth.bytes_rate + growth.undecided_bytes_rate > allowed) {
        cast_doubt(result, Doubt::undecided);
    }
    return result;
}

/// The same program and rank if there is one. Workers cannot be told apart, so the largest counts.
const BaselineProcess* counterpart(const std::vector<BaselineProcess>& baseline,
                                   const profile::Process& process) {
    const auto same_program = [&](const BaselineProcess& other) {
        return base_name(other.process.program) == base_name(process.program);
    };
    const auto best = std::ranges::max_element(baseline, {}, [&](const BaselineProcess& other) {
        return std::tuple(same_program(other), other.process.rank == process.rank,
                          other.peak_bytes);
    });
    // A baseline of one process was chosen by hand, and its program may have had another name.
    return best != baseline.end() && (same_program(*best) || baseline.size() == 1) ? &*best
                                                                                   : nullptr;
}

BudgetResult check_baseline(const CodeModel& code, const Peak& peak, const Budgets& budgets,
                            const BaselineProcess* old) {
    const auto measured = static_cast<double>(peak.bytes);
    if (old == nullptr || !(old->complete || budgets.allow_incomplete)) {
        return {.kind = BudgetKind::baseline,
                .doubt = old == nullptr ? Doubt::not_in_baseline : Doubt::incomplete_baseline,
                .measured = measured};
    }
    if (old->process.measures != code.profile().process.measures) {
        return {.kind = BudgetKind::baseline, .doubt = Doubt::other_measure, .measured = measured};
    }
    const auto old_peak = static_cast<double>(old->peak_bytes);
    BudgetResult result =
        compare_peak(BudgetKind::baseline, code, peak,
                     old_peak + std::floor(old_peak * budgets.tolerance_percent / 100 + 1e-6));
    result.baseline_bytes = old->peak_bytes;
    if (result.outcome == Outcome::broken) {
        const StackTable before = old->stacks();
        StackTable table = stacks_at(code, peak);
        table.add_before(before, find_counterparts(before, table));
        result.culprits = largest_rises(table, most_culprits);
    }
    return result;
}

void skip(BudgetResult& result, Doubt reason) {
    result = {.kind = result.kind,
              .outcome = Outcome::skipped,
              .doubt = reason,
              .allowed = result.allowed};
}

/// The processes that take steps, as far as it tells which others should have taken them too.
class Steppers {
public:
    explicit Steppers(const std::vector<ProcessCheck>& processes) {
        for (const ProcessCheck& check : processes) {
            if (check.activity != Activity::none && check.growth &&
                check.growth->summary.basis == growth::Basis::steps) {
                ranks_.emplace(check.process.run, check.process.rank);
                families_.insert(family_of(check.process));
            }
        }
    }

    /// Not so another run, a rank without any steps, or a worker whose siblings take them.
    bool are_served_by(const ProcessCheck& check) const {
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

Outcome ProcessCheck::outcome() const {
    return std::ranges::min(results, {}, &BudgetResult::outcome).outcome;
}

ProcessCheck check_process(const CodeModel& code, const Budgets& budgets) {
    const Profile& profile = code.profile();
    const bool incomplete = !profile.complete && !budgets.allow_incomplete;
    ProcessCheck check{
        .process = profile.process,
        .path = profile.path,
        .activity = activity_of(profile),
        .may_have_more = incomplete && (profile.ever_recorded() || profile.states.empty()),
        .called_exec = profile.end_reason == format::EndReason::exec};
    const Peak peak = budgets.max_peak || budgets.baseline ? peak_of(code) : Peak{};
    if (budgets.max_peak) {
        check.results.push_back(check_peak(code, peak, *budgets.max_peak));
    }
    if (budgets.max_growth) {
        growth::Options options = budgets.growth;
        options.max_sites = most_culprits;
        growth::Growth& growth = check.growth.emplace(growth::analyse(code, options));
        const auto is_harmless = [](const growth::Site& site) {
            return site.pattern > growth::Pattern::undecided;
        };
        std::erase_if(growth.sites, is_harmless);
        std::erase_if(growth.causes, is_harmless);
        check.results.push_back(check_growth(growth.summary, *budgets.max_growth));
    }
    if (budgets.baseline) {
        check.results.push_back(
            check_baseline(code, peak, budgets, counterpart(*budgets.baseline, profile.process)));
    }
    for (BudgetResult& result : check.results) {
        if (check.activity == Activity::none && !check.may_have_more) {
            result = {
                .kind = result.kind, .doubt = Doubt::nothing_recorded, .allowed = result.allowed};
        } else if (incomplete) {
            cast_doubt(result, Doubt::incomplete);
        }
    }
    return check;
}

ProcessCheck check_blank(const std::string& path, bool is_after_the_run, const Budgets& budgets) {
    ProcessCheck check{.path = path,
                       .may_have_more = is_after_the_run || !budgets.allow_incomplete};
    for (const auto& [kind, is_given] : {std::pair{BudgetKind::peak, budgets.max_peak.has_value()},
                                         {BudgetKind::growth, budgets.max_growth.has_value()},
                                         {BudgetKind::baseline, budgets.baseline.has_value()}}) {
        if (is_given) {
            check.results.push_back({.kind = kind, .doubt = Doubt::blank_profile});
        }
    }
    return check;
}

Outcome settle(std::vector<ProcessCheck>& processes, const Budgets& budgets) {
    Activity most = Activity::none;
    for (const ProcessCheck& process : processes) {
        most = std::max(most, process.activity);
    }
    const Steppers steppers(processes);
    Outcome outcome = Outcome::skipped;
    for (ProcessCheck& process : processes) {
        for (BudgetResult& result : process.results) {
            if (process.activity < most && !process.may_have_more &&
                result.outcome != Outcome::met) {
                skip(result, Doubt::nothing_recorded);
            } else if (result.doubt == Doubt::no_series && steppers.are_served_by(process)) {
                if (!budgets.allow_stepless) {
                    result.doubt = Doubt::serves_the_steps;
                } else if (process.may_have_more) {
                    result.doubt = Doubt::incomplete;
                } else {
                    skip(result, Doubt::serves_the_steps);
                }
            }
        }
        outcome = std::min(outcome, process.outcome());
    }
    return outcome == Outcome::skipped ? Outcome::unknown : outcome;
}

}  // namespace heapscope::analysis
