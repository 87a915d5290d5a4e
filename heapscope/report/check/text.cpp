#include "heapscope/report/check/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "heapscope/report/check/results.h"
#include "heapscope/report/graph.h"
#include "heapscope/report/growth/holders.h"
#include "heapscope/report/growth/resident.h"
#include "heapscope/report/growth/text.h"
#include "heapscope/report/selection.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/table.h"

namespace heapscope::report {
namespace {

using analysis::BudgetKind;
using analysis::BudgetResult;

using analysis::Measure;
using analysis::Outcome;
using analysis::ProcessCheck;
using analysis::RunCheck;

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
