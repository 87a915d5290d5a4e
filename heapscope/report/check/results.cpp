#include "heapscope/report/check/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "heapscope/report/growth/resident.h"
#include "heapscope/report/growth/words.h"
#include "heapscope/report/selection.h"
#include "heapscope/report/text.h"

namespace heapscope::report {
namespace {

using analysis::BudgetKind;
using analysis::BudgetResult;
using analysis::Doubt;
using analysis::Measure;
using analysis::Outcome;
using analysis::ProcessCheck;

/// Says what `subject` lacks, and which option accepts that.
std::string describe_lack(std::string_view subject, const std::optional<profile::Lack>& lack,
                          std::string_view verb) {
    if (!lack || lack->code == format::lack_code::incomplete) {
        return fmt::format("{} is incomplete; --allow-incomplete {} what it holds", subject, verb);
    }
    const bool is_memory = lack->kind == profile::LackKind::memory;
    std::string_view cause = lack->message;
    cause.remove_suffix(cause.ends_with('.') ? 1 : 0);
    return fmt::format("{} {}: {}. {} {} what it holds", subject,
                       is_memory ? "lacks memory" : "is incomplete", cause,
                       is_memory ? "--allow-uncounted" : "--allow-incomplete", verb);
}

std::string describe_undecided_resident(const growth::Summary& process) {
    if (process.resident && process.resident->verdict == growth::Verdict::steady) {
        return fmt::format(
            "the resident size swings enough to hide a rise of {} a step: run more steps",
            format_fractional_size(process.resident->detectable_rate));
    }
    const std::string rise = describe_resident_rise(process, Advice::left_out);
    return fmt::format("undecided, as {}: run more steps",
                       rise.empty() ? "the resident size was measured at too few steps" : rise);
}

std::string describe_doubt(const BudgetResult& result, const ProcessCheck& process) {
    switch (result.doubt) {
        case Doubt::nothing_recorded:
            return describe_emptiness(process.has_only_stacks);
        case Doubt::lack:
            return describe_lack(process.process.program.empty() ? "the run" : "the profile",
                                 result.lack, "judges");
        case Doubt::blank_profile:
            return "its process wrote nothing: it was killed, had no room or is just starting; "
                   "remove the file to judge the others";
        case Doubt::stepless_helper:
            return fmt::format(
                "it takes no steps, and other processes of the run do{}",
                result.outcome == Outcome::skipped ? "" : "; --allow-stepless skips it");
        case Doubt::no_series:
            return process.growth ? describe_missing_series(process.growth->summary) : "";
        case Doubt::undecided:
            return process.growth && process.growth->summary.verdict == growth::Verdict::undecided
                       ? describe_verdict(process.growth->summary)
                       : "some sites are undecided, and could break it: run more steps";
        case Doubt::unmeasured:
            return "a site gains blocks, and noise hides how many bytes they add: run more steps";
        case Doubt::unsaved_peak:
            return "the other stacks may have broken it between two snapshots; for an exact peak, "
                   "record with --ignore-fn";
        case Doubt::racing_peak:
            return "threads that raced through the peak may have broken it; allow a little more, "
                   "or record without --native";
        case Doubt::no_resident:
        case Doubt::no_resident_in_baseline:
            return fmt::format(
                "{} has no resident size; that takes a profile from a release after 1.0.0, of a "
                "process that could read /proc",
                result.doubt == Doubt::no_resident ? "the file" : "the baseline");
        case Doubt::unmeasured_peak:
            return fmt::format(
                "it may have been up to {} higher between two measurements; allow that much more",
                format_size(result.slack_bytes));
        case Doubt::undecided_resident:
            return process.growth ? describe_undecided_resident(process.growth->summary) : "";
        case Doubt::not_in_baseline:
            return "the baseline has no process of this program";
        case Doubt::lack_in_baseline:
            return describe_lack("the baseline", result.lack, "compares with");
        case Doubt::no_whole_peak:
        case Doubt::no_whole_peak_in_baseline:
            return fmt::format(
                "{} cannot tell the whole heap's peak; that takes a profile from a release after "
                "1.0.0",
                result.doubt == Doubt::no_whole_peak ? "the file" : "the baseline");
        case Doubt::attached:
        case Doubt::attached_baseline:
            return fmt::format(
                "{} was attached to, so its whole heap is unknown; limit the resident size or the "
                "recorded peak instead, or start it with `heapscope run`",
                result.doubt == Doubt::attached ? "the process" : "the baseline's process");
        case Doubt::other_measure:
            return "the baseline was recorded with another --pages-as-heap";
        case Doubt::none:
            break;
    }
    return "";
}

std::string describe_figures(const BudgetResult& result, double measured, double allowed) {
    std::string value = format_fractional_size(measured);
    std::string limit = format_fractional_size(allowed);
    if (value == limit && measured != allowed) {
        value = fmt::format("{} B", measured);
        limit = fmt::format("{} B", allowed);
    }
    const char* relation = result.outcome == Outcome::broken ? "over" : "within";
    if (is_per_step(result.kind)) {
        return fmt::format("{} a step is {} the budget of {} a step", value, relation, limit);
    }
    if (!result.baseline_bytes) {
        return fmt::format("{} is {} the budget of {}", value, relation, limit);
    }
    constexpr std::array measures{"peak", "whole heap", "resident size"};
    return fmt::format("a {} of {} is {} the {} allowed by a baseline of {}",
                       measures.at(static_cast<std::size_t>(result.measure)), value, relation,
                       limit, format_size(*result.baseline_bytes));
}

/// Mentions the unrecorded bytes, which neither a recorded peak nor the listed stacks include.
std::string describe_outside(const BudgetResult& result) {
    if (result.omits_preexisting) {
        return " (without the heap from before the attach, whose size is unknown)";
    }
    const std::int64_t bytes = result.outside_bytes.value_or(0);
    if (bytes > 0 && result.measure == Measure::recorded) {
        return fmt::format(
            " ({} more lay outside it, in unrecorded or inherited blocks; {} counts "
            "those too)",
            format_size(bytes),
            result.kind == BudgetKind::peak ? "--max-heap" : "--baseline-of heap");
    }
    if (bytes > 0 && result.outcome == Outcome::broken) {
        return fmt::format(
            " ({} of it is unrecorded or inherited; record from the start to see "
            "its lines)",
            format_size(bytes));
    }
    return "";
}

/// For a growth budget that is met, mentions any rise that it does not cover or could not detect.
std::string describe_unseen_growth(const BudgetResult& result, const ProcessCheck& process) {
    if (result.outcome != Outcome::met || !process.growth) {
        return "";
    }
    const growth::Summary& growth = process.growth->summary;
    if (result.kind == BudgetKind::growth && growth.resident_rises() &&
        std::ranges::count(process.results, BudgetKind::resident_growth, &BudgetResult::kind) ==
            0) {
        return ", but " + describe_resident_rise(growth, Advice::given) +
               ". --max-resident-growth limits that";
    }
    if (result.kind == BudgetKind::resident_growth && growth.resident &&
        !growth.resident->rises() && growth.resident->detectable_rate > result.allowed) {
        return fmt::format(" (a rise of under {} a step would not have shown)",
                           format_fractional_size(growth.resident->detectable_rate));
    }
    return "";
}

}  // namespace

std::string_view budget_name(BudgetKind kind) {
    constexpr std::array names{"peak", "heap", "growth", "resident", "resident-growth", "baseline"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string_view outcome_name(Outcome outcome) {
    constexpr std::array names{"failed", "error", "passed", "skipped"};
    return names.at(static_cast<std::size_t>(outcome));
}

std::string describe_result(const BudgetResult& result, const ProcessCheck& process) {
    std::string doubt = describe_doubt(result, process);
    if (!result.measured || !result.allowed) {
        return doubt;
    }
    std::string figures = describe_figures(result, *result.measured, *result.allowed);
    if (result.ignored) {
        const std::string size = format_fractional_size(*result.ignored);
        figures += result.kind == BudgetKind::growth
                       ? " (without " + size + " a step that is ignored)"
                       : " (the highest snapshot without the ignored stacks, which held up to " +
                             size + ")";
    }
    figures +=
        result.includes_ignored ? " (with the ignored stacks, which it cannot leave out)" : "";
    figures += describe_outside(result) + describe_unseen_growth(result, process);
    return doubt.empty() ? figures : figures + ", but " + doubt;
}

}  // namespace heapscope::report
