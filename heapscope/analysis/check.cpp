#include "heapscope/analysis/check.h"

#include "heapscope/analysis/peak.h"

namespace heapscope::analysis {

std::vector<BaselineProcess> read_baseline(Processes& processes) {
    std::vector<BaselineProcess> baseline;
    std::size_t position = 0;
    processes.for_each(
        [](const CodeModel& code) {
            const profile::Profile& profile = code.profile();
            return std::pair(
                BaselineProcess{profile.process, peak_of(code).bytes, profile.complete},
                activity_of(profile));
        },
        [&](auto result) {
            result.first.stacks = [&processes, own_position = position++] {
                const Processes::Code code = processes.load(own_position);
                return stacks_at(*code, peak_of(*code));
            };
            if (result.second != Activity::none) {
                baseline.push_back(std::move(result.first));
            }
        });
    return baseline;
}

RunCheck check_run(Processes& processes, const Budgets& budgets) {
    RunCheck check{.only_thread = processes.request().read_options.thread};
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
    // Only a few are drawn, and reading those again is cheaper than keeping every curve.
    check.plot = [&, plots = std::map<std::size_t, Plot>()](std::size_t index) mutable {
        const auto [found, added] = plots.try_emplace(index);
        if (added) {
            const Processes::Code code = processes.load(index);
            // The peak may lie between two steps.
            found->second = budgets.max_growth ? plot_of(code->profile(), budgets.growth.series)
                                               : plot_by_time(code->profile());
        }
        return found->second;
    };
    check.outcome = settle(check.processes, budgets);
    return check;
}

}  // namespace heapscope::analysis
