#include "heapscope/report/check/files.h"

#include <fmt/format.h>

#include <array>

#include "heapscope/base/text.h"
#include "heapscope/report/check/results.h"
#include "heapscope/report/check/text.h"
#include "heapscope/report/growth/json.h"
#include "heapscope/report/process_json.h"
#include "heapscope/report/stacks.h"

namespace heapscope::report {
namespace {

using analysis::BudgetKind;
using analysis::BudgetResult;
using analysis::Outcome;
using analysis::ProcessCheck;
using analysis::RunCheck;

/// Takes printable text, which has nothing else that XML forbids.
std::string xml(std::string_view text) {
    std::string escaped;
    for (const char letter : text) {
        const bool special = std::string_view("<>&\"'").find(letter) != std::string_view::npos;
        escaped +=
            special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
    }
    return escaped;
}

/// Formats text for a table cell. It goes into a code span, because escapes would not stop a server
/// from linking `@name`, `#1` or a URL. The characters that could end the span or the cell are
/// escaped.
std::string markdown_code(std::string_view text) {
    constexpr std::size_t most_columns = 300;
    std::string escaped;
    for (const char letter : clip_middle(printable(text), most_columns)) {
        const bool special = std::string_view("`|<").find(letter) != std::string_view::npos;
        escaped +=
            special ? fmt::format("\\x{:02x}", static_cast<int>(letter)) : std::string(1, letter);
    }
    return '`' + escaped + '`';
}

std::string markdown_block(std::string_view text) {
    std::string fence = "```";
    while (text.find(fence) != std::string_view::npos) {
        fence += fence;
    }
    return fmt::format("{0}text\n{1}\n{0}\n", fence,
                       text.substr(0, text.find_last_not_of('\n') + 1));
}

std::string junit_case(const BudgetResult& result, const ProcessCheck& process,
                       std::string_view class_name, const std::string& lead, const Style& style) {
    std::string text = fmt::format(R"(    <testcase classname="{}" name="{}">)", class_name,
                                   budget_name(result.kind));
    const std::string message = xml(printable(describe_result(result, process)));
    if (result.outcome == Outcome::met) {
        text += fmt::format("<system-out>{}</system-out>", message);
    } else if (result.outcome == Outcome::skipped) {
        text += fmt::format(R"(<skipped message="{}"/>)", message);
    } else {
        // The whole run's causes come first, and the process's own follow if their text differs.
        const std::string first = is_per_step(result.kind) ? lead : "";
        const std::string own = describe_culprits(result, process, style);
        const std::string body =
            first.ends_with(own)
                ? first
                : first + (first.empty() ? "" : "\nIn this process alone:\n") + own;
        text += fmt::format("<{0} message=\"{1}\" type=\"{2}\">{1}\n{3}</{0}>",
                            result.outcome == Outcome::broken ? "failure" : "error", message,
                            budget_name(result.kind), xml(body));
    }
    return text + "</testcase>\n";
}

/// Without the pid, so that a CI server can follow a test from run to run.
std::string junit_class_name(const ProcessCheck& process, std::map<std::string, int>& seen) {
    const std::string& program = process.process.program;
    std::string name = "heapscope." + std::string(base_name(program));
    if (process.process.rank) {
        name += fmt::format(".rank{}", *process.process.rank);
    }
    const int count = ++seen[name];
    return xml(printable(count == 1 ? name : fmt::format("{}.{}", name, count)));
}

void write_sites(JsonWriter& json, const BudgetResult& result, const ProcessCheck& process) {
    json.key("sites").begin_array();
    if (result.kind == BudgetKind::growth && process.growth) {
        for (const growth::Site& site : process.growth->sites) {
            write_growth_site(json, site, process.growth->summary);
        }
    }
    for (const analysis::Culprit& culprit : result.culprits.stacks) {
        write_place_fields(json.begin_object(), culprit.stack.site());
        write_stack(json.field("bytes", culprit.bytes).key("stack"), culprit.stack);
        json.end();
    }
    json.end().key("causes").begin_array();
    for (const analysis::Culprit& culprit : result.culprits.causes) {
        write_cause_fields(json.begin_object(), culprit.stack);
        json.field("kind", name_of(culprit.kind)).field("bytes", culprit.bytes).end();
    }
    json.end();
}

}  // namespace

std::string check_json(const RunCheck& check) {
    JsonWriter json;
    json.begin_object()
        .field("result", outcome_name(check.outcome))
        .field("passed", check.outcome == Outcome::met);
    json.field("thread", check.only_thread);
    write_causes(json, check.growth);
    write_resident_growth(json, check.growth);
    write_lacks(json, check.lacks);
    json.key("budgets").begin_array();
    for (const ProcessCheck& process : check.processes) {
        for (const BudgetResult& result : process.results) {
            json.begin_object()
                .field("budget", budget_name(result.kind))
                .field("result", outcome_name(result.outcome))
                .field("message", describe_result(result, process))
                .field("measured_bytes", result.measured)
                .field("allowed_bytes", result.allowed)
                .field("baseline_bytes", result.baseline_bytes)
                .field("ignored_bytes", result.ignored.value_or(0))
                .field("outside_bytes", result.outside_bytes)
                .field("pid", process.process.pid)
                .field("rank", process.process.rank)
                .field("command", process.process.command);
            write_lacks(json, process.lacks);
            write_sites(json, result, process);
            json.end();
        }
    }
    return json.end().end().take();
}

std::string check_junit(const RunCheck& check, const Style& style) {
    const std::string lead = describe_lead(check, style);
    std::string cases;
    std::array<std::size_t, 4> counts{};
    std::map<std::string, int> seen;
    for (const ProcessCheck& process : check.processes) {
        const std::string class_name = junit_class_name(process, seen);
        for (const BudgetResult& result : process.results) {
            cases += junit_case(result, process, class_name, lead, style);
            ++counts.at(static_cast<std::size_t>(result.outcome));
        }
    }
    const auto [failures, errors, passes, skipped] = counts;
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="heapscope" tests="{0}" failures="{1}" errors="{2}">
  <testsuite name="heapscope" tests="{0}" failures="{1}" errors="{2}" skipped="{3}">
{4}    <system-out>{5}</system-out>
  </testsuite>
</testsuites>
)",
                       failures + errors + passes + skipped, failures, errors, skipped, cases,
                       xml(lead + describe_details(check, style)));
}

std::string check_markdown(const RunCheck& check, const Style& style) {
    const std::string lead = describe_lead(check, style);
    std::string text = fmt::format(
        "### Heap check {}: {}\n\n{}| Result | Process | Budget | Details |\n|---|---|---|---|\n",
        outcome_name(check.outcome), describe_outcome(check),
        lead.empty() ? "" : markdown_block(lead) + '\n');
    for (const std::size_t index : worst_processes(check, most_listed_processes)) {
        const ProcessCheck& process = check.processes[index];
        for (const BudgetResult& result : process.results) {
            const std::string details = describe_result(result, process);
            // Only the message for an unknown outcome can contain text from the profile.
            text += fmt::format(
                "| {0}{1}{0} | {2} | {3} | {4} |\n", result.outcome <= Outcome::unknown ? "**" : "",
                outcome_name(result.outcome),
                markdown_code(describe_process(process.process, process.path)),
                budget_name(result.kind),
                result.outcome == Outcome::unknown ? markdown_code(details) : details);
        }
    }
    if (check.processes.size() > most_listed_processes) {
        text += fmt::format("\nAnd {} more, none worse.\n",
                            check.processes.size() - most_listed_processes);
    }
    const std::string details = describe_details(check, style);
    return details.empty() ? text : text + '\n' + markdown_block(details);
}

}  // namespace heapscope::report
