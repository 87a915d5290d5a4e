#include "heapscope/analysis/check/run.h"

#include <algorithm>

#include "heapscope/analysis/check/outcome.h"

namespace heapscope::analysis {
namespace {

/// Whether the graph should show the whole heap. It illustrates the budget with the worst outcome.
/// Among equals it prefers a growth budget, since a creep would not be visible beside a large
/// set-up.
bool is_about_whole_heap(const ProcessCheck& process) {
    const auto first = std::ranges::min_element(process.results, {}, [](const BudgetResult& each) {
        return std::tuple(each.outcome, !is_per_step(each.kind), each.measure == Measure::recorded);
    });
    return first->measure != Measure::recorded && !is_per_step(first->kind);
}

Plot plot_for(const profile::Profile& profile, bool whole_heap, const Budgets& budgets) {
    if (whole_heap && profile.has.block_counts && profile.has.whole_heap) {
        return plot_whole_heap(profile);
    }
    // The peak may lie between two steps.
    return budgets.judges_steps() ? plot_of(profile, budgets.growth.series) : plot_by_time(profile);
}

}  // namespace

std::vector<BaselineProcess> read_baseline(Processes& processes, Measure measure) {
    std::vector<BaselineProcess> baseline;
    std::size_t position = 0;
    processes.for_each(
        [&](const CodeModel& code) {
            const profile::Profile& profile = code.profile();
            BaselineProcess process{profile.process, peak_of(code, measure), profile.lacks,
                                    profile.has.whole_heap};
            std::ranges::copy(processes.lacks(), std::back_inserter(process.lacks));
            return std::pair(std::move(process), measure == Measure::resident
                                                     ? activity_with_mappings(profile)
                                                     : activity_of(profile));
        },
        [&](auto result) {
            result.first.stacks = [&processes, measure, own_position = position++] {
                const Processes::Code code = processes.load(own_position);
                return stacks_at(*code, peak_of(*code, measure));
            };
            if (result.second != Activity::none) {
                baseline.push_back(std::move(result.first));
            }
        });
    return baseline;
}

RunCheck check_run(Processes& processes, const Budgets& budgets) {
    RunCheck check{.only_thread = processes.request().read_options.thread,
                   .lacks = processes.lacks()};
    processes.for_each(
        [&](const CodeModel& code) { return check_process(code, budgets); },
        [&](ProcessCheck process) {
            if (auto& growth = process.growth) {
                check.growth.add(*growth);
                growth->causes.resize(std::min(growth->causes.size(), most_culprits));
            }
            check.processes.push_back(std::move(process));
        });
    for (const auto& [path, is_after_the_run] : processes.blanks()) {
        check.processes.push_back(check_blank(path, is_after_the_run, budgets));
    }
    for (const profile::Lack& lack : check.lacks) {
        if (std::optional<ProcessCheck> missing = check_missing(lack, budgets)) {
            check.processes.push_back(std::move(*missing));
        }
    }
    check.outcome = decide_run(check.processes, budgets);
    std::vector<bool> whole_heap;
    for (const ProcessCheck& process : check.processes) {
        whole_heap.push_back(is_about_whole_heap(process));
    }
    // Only a few are drawn, and reading those again is cheaper than keeping every curve.
    check.plot = [&, whole_heap, plots = std::map<std::size_t, Plot>()](std::size_t index) mutable {
        const auto [found, added] = plots.try_emplace(index);
        if (added) {
            found->second = plot_for(processes.load(index)->profile(), whole_heap[index], budgets);
        }
        return found->second;
    };
    return check;
}

}  // namespace heapscope::analysis
