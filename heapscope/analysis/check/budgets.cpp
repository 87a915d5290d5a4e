#include "heapscope/analysis/check/budgets.h"

#include <algorithm>
#include <cmath>

#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/analysis/rebuild.h"
#include "heapscope/base/text.h"

namespace heapscope::analysis {
namespace {

using profile::LackKind;
using profile::Profile;

BudgetResult compare(BudgetKind kind, double measured, double allowed) {
    // A sum of rates such as thirds is not exact in binary.
    const double rounding = is_per_step(kind) ? 1 + 1e-12 : 1;
    return {.kind = kind,
            .outcome = measured > allowed * rounding ? Outcome::broken : Outcome::met,
            .measured = measured,
            .allowed = allowed};
}

/// Makes the outcome unknown. A broken budget stays broken, since more data could only make it
/// worse.
void mark_unknown(BudgetResult& result, Doubt doubt) {
    if (result.outcome != Outcome::broken && result.doubt == Doubt::none) {
        result.outcome = Outcome::unknown;
        result.doubt = doubt;
    }
}

void mark_unknown(BudgetResult& result, const profile::Lack& lack) {
    if (result.outcome != Outcome::broken && result.doubt == Doubt::none) {
        result.lack = lack;
        mark_unknown(result, Doubt::lack);
    }
}

/// All the peaks of a process.
struct Peaks {
    const Peak& of(Measure measure) const {
        if (measure == Measure::resident) {
            return resident;
        }
        return measure == Measure::recorded ? recorded : whole;
    }

    Peak recorded;
    Peak whole;
    Peak resident;
};

BudgetResult compare_resident(BudgetKind kind, const CodeModel& code, const Peak& peak,
                              double allowed) {
    if (!peak.state) {
        return {.kind = kind, .doubt = Doubt::no_resident, .allowed = allowed};
    }
    BudgetResult result = compare(kind, static_cast<double>(peak.bytes), allowed);
    if (result.outcome == Outcome::broken) {
        result.culprits = largest_in_memory(code, *peak.state, most_culprits);
    } else if (static_cast<double>(peak.bytes + peak.slack) > allowed) {
        result.slack_bytes = peak.slack;
        mark_unknown(result, Doubt::unmeasured_peak);
    }
    return result;
}

BudgetResult compare_peak(BudgetKind kind, const CodeModel& code, const Peaks& peaks,
                          Measure measure, double allowed) {
    const Peak& peak = peaks.of(measure);
    if (measure == Measure::resident) {
        return compare_resident(kind, code, peak, allowed);
    }
    const profile::Capabilities& has = code.profile().has;
    if (measure == Measure::whole_heap && !has.whole_heap) {
        return {.kind = kind, .doubt = Doubt::attached, .allowed = allowed};
    }
    BudgetResult result = compare(kind, static_cast<double>(peak.bytes), allowed);
    result.omits_preexisting = !has.whole_heap;
    if (std::ranges::any_of(code.stacks(), &Stack::is_left_out)) {
        result.ignored = static_cast<double>(peak.ignored_bytes);
    }
    if (has.block_counts && has.whole_heap && !code.profile().only_thread) {
        result.outside_bytes = std::max<std::int64_t>(peaks.whole.bytes - peaks.recorded.bytes, 0);
    }
    if (!peak.at_most) {
        mark_unknown(result, Doubt::no_whole_peak);
    } else if (static_cast<double>(*peak.at_most) > allowed) {
        mark_unknown(result, Doubt::unsaved_peak);
    } else if (static_cast<double>(*peak.at_most + peak.slack) > allowed) {
        mark_unknown(result, Doubt::racing_peak);
    }
    return result;
}

BudgetResult check_peak(BudgetKind kind, const CodeModel& code, const Peaks& peaks, Measure measure,
                        std::int64_t allowed) {
    BudgetResult result = compare_peak(kind, code, peaks, measure, static_cast<double>(allowed));
    result.measure = measure;
    if (result.outcome == Outcome::broken && measure != Measure::resident) {
        result.culprits = largest_rises(stacks_at(code, peaks.of(measure)), most_culprits);
    }
    return result;
}

growth::Growth rising_sites(const CodeModel& code, growth::Options options) {
    options.max_sites = most_culprits;
    growth::Growth growth = growth::analyse(code, options);
    const auto is_harmless = [](const growth::Site& site) {
        return site.pattern > growth::Pattern::undecided;
    };
    std::erase_if(growth.sites, is_harmless);
    std::erase_if(growth.causes, is_harmless);
    return growth;
}

BudgetResult check_growth(const growth::Summary& growth, double allowed) {
    if (growth.basis != growth::Basis::steps || growth.verdict == growth::Verdict::undecided) {
        return {.kind = BudgetKind::growth,
                .doubt = growth.basis == growth::Basis::steps ? Doubt::undecided : Doubt::no_series,
                .allowed = allowed};
    }
    BudgetResult result = compare(BudgetKind::growth, growth.total_rate(), allowed);
    result.ignored =
        growth.ignored_stacks > 0 ? std::optional(growth.ignored_bytes_rate) : std::nullopt;
    if (!growth.exact_rate && growth.total_rate() == 0 && allowed == 0) {
        mark_unknown(result, Doubt::unmeasured);
    }
    if (growth.undecided_bytes_rate > 0 &&
        growth.total_rate() + growth.undecided_bytes_rate > allowed) {
        mark_unknown(result, Doubt::undecided);
    }
    return result;
}

/// Whether a resident size that is not known to grow may be growing by more than this.
bool could_exceed(const growth::Resident& resident, double allowed) {
    if (resident.verdict == growth::Verdict::steady) {
        return resident.is_noisy && resident.detectable_rate > allowed;
    }
    return resident.verdict == growth::Verdict::undecided &&
           (!resident.rises() || resident.bytes_rate > allowed);
}

BudgetResult check_resident_growth(const growth::Summary& growth, double allowed) {
    BudgetResult result{
        .kind = BudgetKind::resident_growth, .measure = Measure::resident, .allowed = allowed};
    if (!growth.resident) {
        result.doubt = Doubt::no_resident;
    } else if (growth.basis != growth::Basis::steps) {
        result.doubt = Doubt::no_series;
    } else if (could_exceed(*growth.resident, allowed)) {
        result.doubt = Doubt::undecided_resident;
    } else {
        result = compare(result.kind, growth.resident->bytes_rate, allowed);
        result.measure = Measure::resident;
    }
    return result;
}

/// Finds the baseline process to compare with: the same program, and if possible the same rank.
/// Workers cannot be told apart, so among several the one with the highest peak is taken.
const BaselineProcess* counterpart(const std::vector<BaselineProcess>& baseline,
                                   const profile::Process& process) {
    const auto same_program = [&](const BaselineProcess& other) {
        return base_name(other.process.program) == base_name(process.program);
    };
    const auto best = std::ranges::max_element(baseline, {}, [&](const BaselineProcess& other) {
        return std::tuple(same_program(other), other.process.rank == process.rank,
                          other.peak.bytes);
    });
    // A baseline of one process was chosen by hand, and its program may have had another name.
    return best != baseline.end() && (same_program(*best) || baseline.size() == 1) ? &*best
                                                                                   : nullptr;
}

BudgetResult check_baseline(const CodeModel& code, const Peaks& peaks, const Budgets& budgets,
                            const BaselineProcess* old) {
    const Peak& peak = peaks.of(budgets.baseline_of);
    const bool is_resident = budgets.baseline_of == Measure::resident;
    const bool is_whole = budgets.baseline_of == Measure::whole_heap;
    BudgetResult result{.kind = BudgetKind::baseline};
    if (is_resident ? peak.state.has_value() : !is_whole || code.profile().has.whole_heap) {
        result.measured = static_cast<double>(peak.bytes);
    }
    if (old == nullptr) {
        result.doubt = Doubt::not_in_baseline;
    } else if ((result.lack = first_blocking_lack(old->lacks, budgets))) {
        result.doubt = Doubt::lack_in_baseline;
    } else if (!is_resident && old->process.measures != code.profile().process.measures) {
        result.doubt = Doubt::other_measure;
    } else if (is_whole && !old->has_whole_heap) {
        result.doubt = Doubt::attached_baseline;
    } else if (!old->peak.at_most) {
        result.doubt =
            is_resident ? Doubt::no_resident_in_baseline : Doubt::no_whole_peak_in_baseline;
    } else {
        // Two runs of one program never have quite the same resident size.
        const auto old_peak =
            static_cast<double>(old->peak.bytes + (is_resident ? old->peak.slack : 0));
        const double jitter = is_resident ? growth::threshold::resident_noise : 0;
        result = compare_peak(
            BudgetKind::baseline, code, peaks, budgets.baseline_of,
            jitter + old_peak + std::floor(old_peak * budgets.tolerance_percent / 100 + 1e-6));
        result.baseline_bytes = old->peak.bytes;
        if (result.outcome == Outcome::broken && !is_resident) {
            const StackTable before = old->stacks();
            StackTable table = stacks_at(code, peak);
            table.add_before(before, find_counterparts(before, table));
            result.culprits = largest_rises(table, most_culprits);
        }
    }
    result.measure = budgets.baseline_of;
    return result;
}

/// Returns the activity that counts for one budget.
///
/// The whole heap and the resident size are known even while recording is off, so for them a quiet
/// process counts as active. A process that never recorded must still meet --max-heap and
/// --max-resident. It is not compared with a baseline, because it is probably a script whose small
/// heap varies with its environment.
Activity activity_for(const BudgetResult& result, Activity of_heap, Activity with_mappings) {
    if (result.kind == BudgetKind::resident) {
        return Activity::allocating;
    }
    const Activity of_process =
        result.kind == BudgetKind::growth || result.measure == Measure::resident ? with_mappings
                                                                                 : of_heap;
    if (result.measure == Measure::recorded) {
        return of_process;
    }
    const bool counts =
        result.doubt == Doubt::attached ||
        (result.kind == BudgetKind::heap ? result.measured > 0 : of_process != Activity::none);
    return counts ? Activity::allocating : Activity::none;
}

/// Returns a check in which every given budget has `result`, for a process without a usable
/// profile.
ProcessCheck check_absent(const std::string& path, BudgetResult result, const Budgets& budgets) {
    ProcessCheck check{.path = path};
    for (const auto& [kind, is_given] :
         {std::pair{BudgetKind::peak, budgets.max_peak.has_value()},
          {BudgetKind::heap, budgets.max_heap.has_value()},
          {BudgetKind::growth, budgets.max_growth.has_value()},
          {BudgetKind::resident, budgets.max_resident.has_value()},
          {BudgetKind::resident_growth, budgets.max_resident_growth.has_value()},
          {BudgetKind::baseline, budgets.baseline.has_value()}}) {
        if (is_given) {
            result.kind = kind;
            check.results.push_back(result);
        }
    }
    return check;
}

}  // namespace

Outcome ProcessCheck::outcome() const {
    return std::ranges::min(results, {}, &BudgetResult::outcome).outcome;
}

std::optional<profile::Lack> first_blocking_lack(const std::vector<profile::Lack>& lacks,
                                                 const Budgets& budgets) {
    for (const auto& [kind, is_allowed] : {std::pair{LackKind::memory, budgets.allow_uncounted},
                                           {LackKind::ending, budgets.allow_incomplete}}) {
        const auto found = std::ranges::find(lacks, kind, &profile::Lack::kind);
        if (!is_allowed && found != lacks.end()) {
            return *found;
        }
    }
    return std::nullopt;
}

ProcessCheck check_process(const CodeModel& code, const Budgets& budgets) {
    const Profile& profile = code.profile();
    const std::optional<profile::Lack> blocking_lack = first_blocking_lack(profile.lacks, budgets);
    ProcessCheck check{.process = profile.process,
                       .path = profile.path,
                       .activity = activity_with_mappings(profile),
                       .has_only_stacks = has_only_stacks(profile),
                       .lacks = profile.lacks,
                       .called_exec = profile.end_reason == format::EndReason::exec};
    const Peaks peaks =
        budgets.max_peak || budgets.max_heap || budgets.max_resident || budgets.baseline
            ? Peaks{peak_of(code, Measure::recorded), peak_of(code, Measure::whole_heap),
                    peak_of(code, Measure::resident)}
            : Peaks{};
    if (budgets.max_peak) {
        check.results.push_back(
            check_peak(BudgetKind::peak, code, peaks, Measure::recorded, *budgets.max_peak));
    }
    if (budgets.max_heap) {
        check.results.push_back(
            check_peak(BudgetKind::heap, code, peaks, Measure::whole_heap, *budgets.max_heap));
    }
    if (budgets.judges_steps()) {
        check.growth = rising_sites(code, budgets.growth);
    }
    if (check.growth && budgets.max_growth) {
        check.results.push_back(check_growth(check.growth->summary, *budgets.max_growth));
    }
    if (budgets.max_resident) {
        check.results.push_back(check_peak(BudgetKind::resident, code, peaks, Measure::resident,
                                           *budgets.max_resident));
    }
    if (check.growth && budgets.max_resident_growth) {
        check.results.push_back(
            check_resident_growth(check.growth->summary, *budgets.max_resident_growth));
    }
    if (budgets.baseline) {
        check.results.push_back(
            check_baseline(code, peaks, budgets, counterpart(*budgets.baseline, profile.process)));
    }
    // If a process such as a script never recorded, its lacks cannot hide any recorded bytes.
    const bool may_have_recorded =
        profile.ever_recorded() || profile.states.empty() ||
        std::ranges::any_of(profile.lacks, format::hides_recording, &profile::Lack::code);
    const Activity heap_activity = activity_of(profile);
    for (BudgetResult& result : check.results) {
        const bool may_hide =
            blocking_lack && (result.kind == BudgetKind::heap ||
                              result.kind == BudgetKind::resident || may_have_recorded);
        const Activity activity = activity_for(result, heap_activity, check.activity);
        result.includes_ignored = result.measure == Measure::resident &&
                                  std::ranges::any_of(code.stacks(), &Stack::is_left_out);
        if (activity == Activity::none && !may_hide) {
            result = {
                .kind = result.kind, .doubt = Doubt::nothing_recorded, .allowed = result.allowed};
        } else if (blocking_lack) {
            mark_unknown(result, *blocking_lack);
        }
        result.activity = activity;
        result.may_have_more = may_hide;
    }
    return check;
}

ProcessCheck check_blank(const std::string& path, bool is_after_the_run, const Budgets& budgets) {
    return check_absent(path,
                        {.doubt = Doubt::blank_profile,
                         .may_have_more = is_after_the_run || !budgets.allow_incomplete},
                        budgets);
}

std::optional<ProcessCheck> check_missing(const profile::Lack& lack, const Budgets& budgets) {
    if (!first_blocking_lack({lack}, budgets)) {
        return std::nullopt;
    }
    return check_absent("the rest of the job",
                        {.doubt = Doubt::lack, .may_have_more = true, .lack = lack}, budgets);
}

}  // namespace heapscope::analysis
