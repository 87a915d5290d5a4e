#include <fmt/format.h>

#include <algorithm>

#include "heapscope/base/units.h"
#include "heapscope/cli/input_options.h"
#include "heapscope/cli/output.h"
#include "heapscope/cli/output_file.h"
#include "heapscope/report/check/files.h"
#include "heapscope/report/check/results.h"
#include "heapscope/report/check/text.h"
#include "heapscope/report/stacks.h"

namespace heapscope::cli {
namespace {

using analysis::Measure;
using analysis::Outcome;
using analysis::Processes;

double parse_fraction(std::string_view text, std::string_view expected) {
    constexpr std::uint64_t scale = 1'000'000;
    const auto scaled = parse_scaled(text, scale);
    if (!scaled) {
        throw Error("expected " + std::string(expected) + ", not \"" + std::string(text) + '"');
    }
    return static_cast<double>(*scaled) / scale;
}

double parse_percent(std::string_view text) {
    text.remove_suffix(text.ends_with('%') ? 1 : 0);
    return parse_fraction(text, "a percentage such as 5 or 2.5%");
}

/// A size, or a plain number of bytes with a fraction: rare growth is less than a byte a step.
double parse_rate(std::string_view text) {
    const auto size = parse_size(text);
    const bool plain = text.find_first_not_of("0123456789.") == std::string_view::npos;
    if (size && !(plain && text.find('.') != std::string_view::npos)) {
        return static_cast<double>(*size);
    }
    return parse_fraction(text, "a size such as 0, 0.5 or 4K");
}

class Check : public Command {
public:
    void declare(Options& options) override {
        declare_inputs(options, input_);
        declare_ignore(options, input_.rules);
        options.size("--max-peak", budgets_.max_peak,
                     "The most recorded bytes that a process may hold");
        options.size("--max-heap", budgets_.max_heap,
                     "The same for the whole heap, with its unrecorded and inherited blocks");
        options.custom("--max-growth", "SIZE",
                       "The most that the growing causes of a process may add in a step",
                       [this](Options::Text text) { budgets_.max_growth = parse_rate(text); });
        options.size("--max-resident", budgets_.max_resident,
                     "The highest resident size of a process, without the profiler's share");
        options.custom(
            "--max-resident-growth", "SIZE", "The most that it may gain in a step",
            [this](Options::Text text) { budgets_.max_resident_growth = parse_rate(text); });
        declare_series(options, budgets_.growth.series,
                       "The series of snapshots for growth; a name or a glob [the longest]");
        declare_range(options, budgets_.growth);
        options.text("--baseline", baseline_path_, "FILE",
                     "A file or folder whose peak may not be exceeded");
        options.choice("--baseline-of", {"recorded", "heap", "resident"},
                       "The peak that --baseline compares [recorded]",
                       [this](std::size_t index) { baseline_of_ = static_cast<Measure>(index); });
        options.custom("--tolerance", "PCT", "By how much the baseline's peak may be exceeded [0%]",
                       [this](Options::Text text) { tolerance_ = parse_percent(text); });
        options.flag("--allow-incomplete", budgets_.allow_incomplete,
                     "Let a killed or running process, or a job that lacks ranks, pass");
        options.flag("--allow-uncounted", budgets_.allow_uncounted,
                     "Let a profile pass that is known to lack some memory");
        options.flag("--allow-stepless", budgets_.allow_stepless,
                     "Skip the growth budgets for parents and helpers that take no steps");
        options.text("--junit", junit_path_, "FILE", "Also write JUnit XML");
        options.text("--markdown", markdown_path_, "FILE", "Also write a Markdown summary");
        options.flag("--json", json_, "Print JSON");
        declare_depth(options, style_);
        declare_width(options, style_);
    }

    int run() override {
        check_option_combinations();
        budgets_.tolerance_percent = tolerance_.value_or(0);
        budgets_.baseline_of = baseline_of_.value_or(Measure::recorded);
        Processes processes(input_);
        warn_of_inexact_peaks(processes);
        if (processes.older_runs() > 0 && processes.inputs().front().process.run.empty()) {
            warn(fmt::format(
                "warning: only {} is judged, since a Massif file cannot tell which others are of "
                "its run. Name them all, or pass --all-runs",
                processes.inputs().front().path));
        }
        std::vector<std::string> inputs = processes.paths();
        std::optional<Processes> old;
        if (baseline_path_) {
            // Pids and ranks choose among the new processes; each then finds its own counterpart.
            old.emplace(
                analysis::Inputs{{*baseline_path_}, {}, input_.read_options, input_.rules, warn});
            warn_of_inexact_peaks(*old);
            std::ranges::copy(old->paths(), std::back_inserter(inputs));
            budgets_.baseline = read_baseline(*old, budgets_.baseline_of);
        }
        const analysis::RunCheck check = check_run(processes, budgets_);
        const report::Style file_style{.callers = style_.callers};
        if (junit_path_ != "-" && markdown_path_ != "-") {
            print(json_ ? report::check_json(check) : report::check_text(check, style_));
        }
        if (junit_path_) {
            write_file(*junit_path_, report::check_junit(check, file_style), inputs);
        }
        if (markdown_path_) {
            write_file(*markdown_path_, report::check_markdown(check, file_style), inputs);
        }
        if (check.outcome == Outcome::unknown) {
            flush_output();
            warn(first_doubt(check));
            return exit_unusable;
        }
        return check.outcome == Outcome::broken ? exit_over_budget : exit_fine;
    }

private:
    void check_option_combinations() const {
        if (!budgets_.max_peak && !budgets_.max_heap && !budgets_.max_resident &&
            !budgets_.judges_steps() && !baseline_path_) {
            throw Error(
                "no budget was given: pass --max-peak, --max-heap, --max-growth, --max-resident, "
                "--max-resident-growth or --baseline");
        }
        if (tolerance_ && !baseline_path_) {
            throw Error("--tolerance needs --baseline");
        }
        if (baseline_of_ && !baseline_path_) {
            throw Error("--baseline-of needs --baseline");
        }
        if (input_.read_options.thread &&
            (budgets_.max_heap || baseline_of_ == Measure::whole_heap)) {
            throw Error("--thread cannot divide the whole heap: unrecorded blocks have no thread");
        }
        if (input_.read_options.thread && (budgets_.max_resident || budgets_.max_resident_growth ||
                                           baseline_of_ == Measure::resident)) {
            throw Error("--thread cannot divide the resident size: pages have no thread");
        }
        if (budgets_.growth.series && !budgets_.judges_steps()) {
            throw Error("--name needs --max-growth or --max-resident-growth");
        }
        if ((budgets_.growth.from || budgets_.growth.to) && !budgets_.judges_steps()) {
            throw Error("--from and --to need --max-growth or --max-resident-growth");
        }
        if (budgets_.allow_stepless && !budgets_.judges_steps()) {
            throw Error("--allow-stepless needs --max-growth or --max-resident-growth");
        }
        if (junit_path_ && junit_path_ == markdown_path_) {
            throw Error("--junit and --markdown need a file each");
        }
        if (json_ && (junit_path_ == "-" || markdown_path_ == "-")) {
            throw Error("--json takes standard output; name a file for --junit and --markdown");
        }
    }

    void warn_of_inexact_peaks(const Processes& processes) const {
        const auto& inputs = processes.inputs();
        const auto inexact =
            std::ranges::find_if(inputs, [](const auto& input) { return !input.has.exact_peak; });
        if ((budgets_.max_peak || (baseline_path_ && baseline_of_ != Measure::resident)) &&
            inexact != inputs.end()) {
            warn(fmt::format(
                "warning: {}: a {} cannot tell the exact peak; its highest snapshot stands for it",
                inexact->path, inexact->has.title));
        }
    }

    static std::string first_doubt(const analysis::RunCheck& check) {
        for (const analysis::ProcessCheck& process : check.processes) {
            for (const analysis::BudgetResult& result : process.results) {
                if (result.outcome == Outcome::unknown) {
                    return "cannot judge the " + std::string(report::budget_name(result.kind)) +
                           " budget of " + report::describe_process(process.process, process.path) +
                           ": " + report::describe_result(result, process);
                }
            }
        }
        return "there is no process to judge";
    }

    analysis::Inputs input_;
    analysis::Budgets budgets_;
    std::optional<std::string> baseline_path_;
    std::optional<Measure> baseline_of_;
    std::optional<double> tolerance_;
    std::optional<std::string> junit_path_;
    std::optional<std::string> markdown_path_;
    bool json_ = false;
    report::Style style_ = output_style();
};

const Registration registration(
    {"check", "Fail if the peak or the growth is over a budget",
     "heapscope check --max-heap 2G --max-growth 0\n"
     "heapscope check --baseline main.hsp --tolerance 5% --junit heap.xml"},
    make<Check>);

}  // namespace
}  // namespace heapscope::cli
