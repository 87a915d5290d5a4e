#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "heapscope/report/check.h"
#include "heapscope/report/graph.h"
#include "heapscope/report/growth.h"
#include "heapscope/report/selection.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/table.h"

namespace heapscope::report {
namespace {

using analysis::BudgetKind;
using analysis::BudgetResult;
using analysis::Doubt;
using analysis::Measure;
using analysis::Outcome;
using analysis::ProcessCheck;
using analysis::RunCheck;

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

/// The largest share of a budget that the process uses.
double largest_budget_share(const ProcessCheck& process) {
    double most = 0;
    for (const BudgetResult& result : process.results) {
        most = std::max(most, result.measured.value_or(0) / (result.allowed.value_or(0) + 1));
    }
    return most;
}

std::string painted_outcome(Outcome outcome, const Style& style) {
    constexpr std::array words{"FAILED", "ERROR", "PASSED", "SKIPPED"};
    constexpr std::array tones{Tone::bad, Tone::warning, Tone::good, Tone::faint};
    const auto index = static_cast<std::size_t>(outcome);
    return style.paint(tones.at(index), words.at(index));
}

std::string result_lines(const ProcessCheck& process, const Style& style) {
    std::string text = style.paragraph(describe_process(process.process, process.path));
    std::size_t name_width = budget_name(BudgetKind::baseline).size();
    for (const BudgetResult& result : process.results) {
        name_width = std::max(name_width, budget_name(result.kind).size());
    }
    for (const BudgetResult& result : process.results) {
        const std::string word = painted_outcome(result.outcome, {});
        const std::string label =
            fmt::format("  {:<8}{:<{}} ", word, budget_name(result.kind), name_width);
        text += wrap(label, style.safe(describe_result(result, process)), style.width)
                    .replace(2, word.size(), painted_outcome(result.outcome, style));
    }
    return text;
}

bool is_unmet_growth(const BudgetResult& result) {
    return is_per_step(result.kind) && result.outcome <= Outcome::unknown;
}

std::string describe_rising(const growth::MergedGrowth& growth, const Style& style) {
    std::string text;
    std::size_t number = 0;
    for (const growth::Cause* cause : growth.first_causes()) {
        text += describe_rising_cause(++number, *cause, growth.processes(), style);
    }
    text += missing_holders_line(growth, style) + resident_growth_section(growth, style);
    return text.empty() ? text : "What rises:\n" + text;
}

std::string culprits_heading(const BudgetResult& result, const Style& style) {
    if (result.measure == Measure::resident) {
        return wrap("",
                    result.culprits.is_inspected
                        ? "Most resident or pinned, at the highest inspection:"
                        : "Largest recorded, where the resident size was highest (`heapscope "
                          "resident` needs an inspection at that point to say what is resident):",
                    style.width);
    }
    if (result.kind == BudgetKind::baseline) {
        return "Larger than in the baseline:\n";
    }
    return result.kind == BudgetKind::heap ? "Largest recorded, where the whole heap was highest:\n"
                                           : "Largest at the peak:\n";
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

std::string describe_lead(const RunCheck& check, const Style& style) {
    std::string text =
        check.only_thread ? wrap("", describe_thread_filter(*check.only_thread), style.width) : "";
    if (std::ranges::any_of(check.processes, [](const ProcessCheck& process) {
            return std::ranges::any_of(process.results, is_unmet_growth);
        })) {
        text += describe_rising(check.growth, style);
    }
    return text;
}

std::string describe_culprits(const BudgetResult& result, const ProcessCheck& process,
                              const Style& style) {
    if (is_unmet_growth(result) && process.growth) {
        growth::MergedGrowth alone(analysis::most_culprits);
        alone.add(*process.growth);
        return describe_rising(alone, style);
    }
    std::string text;
    const bool is_peak = result.kind != BudgetKind::baseline || result.measure == Measure::resident;
    for (const auto& [stack, bytes, kind] : result.culprits.causes) {
        const std::string label =
            fmt::format("{:>11}  ", is_peak ? format_size(bytes) : format_size_change(bytes));
        text += label +
                style.paint(Tone::heading,
                            describe_marked_cause(stack, kind, style, room_after(label, style))) +
                '\n' + describe_callers(stack, stack.cause, style, label.size() + 2);
    }
    return text.empty() ? text : culprits_heading(result, style) + text;
}

std::string describe_outcome(const RunCheck& check) {
    std::int64_t judged = 0;
    std::int64_t alike = 0;
    for (const ProcessCheck& process : check.processes) {
        for (const BudgetResult& result : process.results) {
            judged += result.outcome != Outcome::skipped ? 1 : 0;
            alike += result.outcome == check.outcome ? 1 : 0;
        }
    }
    constexpr std::array verbs{"broken", "could not be judged", "met", "skipped"};
    return fmt::format("{} of {} {}", format_count(alike), format_count(judged, "budget"),
                       verbs.at(static_cast<std::size_t>(check.outcome)));
}

std::vector<std::size_t> worst_processes(const RunCheck& check, std::size_t most) {
    std::vector<std::size_t> order(check.processes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) {
        return std::pair(check.processes[index].outcome(),
                         -largest_budget_share(check.processes[index]));
    });
    order.resize(std::min(most, order.size()));
    return order;
}

std::string describe_details(const RunCheck& check, const Style& style) {
    std::string text;
    for (const std::size_t index :
         worst_processes(check, check.outcome == Outcome::broken ? 3 : 1)) {
        const ProcessCheck& process = check.processes[index];
        if (process.outcome() != check.outcome ||
            std::ranges::count(process.results, analysis::Activity::allocating,
                               &BudgetResult::activity) == 0) {
            continue;
        }
        text += style.paragraph(describe_process(process.process, process.path));
        text += draw_graph(check.plot(index), style) + '\n';
        for (const BudgetResult& result : process.results) {
            const std::string culprits =
                is_per_step(result.kind) ? "" : describe_culprits(result, process, style);
            text += culprits.empty() ? "" : culprits + '\n';
        }
    }
    return text;
}

std::string check_text(const RunCheck& check, const Style& style) {
    std::string text = describe_lead(check, style);
    text += (text.empty() ? "" : "\n") + describe_details(check, style);
    for (const std::size_t index : worst_processes(check, most_listed_processes)) {
        text += result_lines(check.processes[index], style);
    }
    if (check.processes.size() > most_listed_processes) {
        text += fmt::format("... and {} more, none worse\n",
                            check.processes.size() - most_listed_processes);
    }
    return fmt::format("{}\n{}: {}\n", text, painted_outcome(check.outcome, style),
                       describe_outcome(check));
}

}  // namespace heapscope::report
