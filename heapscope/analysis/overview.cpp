#include "heapscope/analysis/overview.h"

#include <algorithm>

#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {

OverviewPart::OverviewPart(const CodeModel& code, const OverviewQuery& query)
    : summary(summarize(code.profile())),
      curves(code.profile(), query.series),
      plot(query.by_time ? plot_by_time(code.profile()) : plot_of(code.profile(), query.series)),
      resident_plot(plot_resident(code.profile(), plot, query.series)),
      residency(residency_of(
          code, {.most_sites = query.resident_sites, .lists_uninspected_sites = false})) {
    const profile::Profile& profile = code.profile();
    if (std::ranges::any_of(profile.states, &profile::State::has_stacks)) {
        const std::size_t state = profile::select_state(profile, "peak");
        stacks_moment = moment_of(profile, state);
        stacks = StackTable(code, state);
    }
    for (std::size_t i = 0; profile.has.mappings && summary.last && i < outside_heap.size(); ++i) {
        const profile::MemoryKind kind = kinds_outside_heap.at(i);
        outside_heap.at(i) =
            StackTable(code, peak_of_kind(profile, kind), StackTable::Blocks::own, kind);
    }
}

void Overview::add(OverviewPart part) {
    if (processes_.empty() || part.summary.peak_bytes() > processes_[largest_].peak_bytes()) {
        largest_ = processes_.size();
        plot_of_largest_ = std::move(part.plot);
        stacks_moment_ = std::move(part.stacks_moment);
    }
    if (processes_.empty()) {
        stacks_ = std::move(part.stacks);
    } else {
        stacks_.add(part.stacks);
    }
    for (std::size_t i = 0; i < outside_heap_.size(); ++i) {
        outside_heap_.at(i).add(part.outside_heap.at(i));
    }
    if (!part.resident_plot.layers.empty() &&
        (resident_plot_.layers.empty() ||
         part.summary.resident_peak > processes_[most_resident_].resident_peak)) {
        most_resident_ = processes_.size();
        resident_plot_ = std::move(part.resident_plot);
    }
    residencies_.push_back(std::move(part.residency));
    // A process that never recorded would pull the minimum down to a zero that it never had.
    if (!part.summary.recorded) {
        part.curves.bytes_by_series.clear();
    }
    has_ = lesser_of(has_, part.summary.has);
    lineup_.add(part.curves, processes_.size());
    processes_.push_back(std::move(part.summary));
}

Spread Overview::rank_peaks() const {
    std::map<std::int64_t, std::size_t> largest_of_rank;
    for (std::size_t i = 0; i < processes_.size(); ++i) {
        const Summary& summary = processes_[i];
        if (summary.process.rank && summary.recorded && summary.peak_bytes()) {
            std::size_t& largest =
                largest_of_rank.try_emplace(*summary.process.rank, i).first->second;
            largest = summary.peak_bytes() > processes_[largest].peak_bytes() ? i : largest;
        }
    }
    Spread peaks;
    for (const auto& [rank, process] : largest_of_rank) {
        peaks.add(processes_[process].peak_bytes().value_or(0), process);
    }
    return peaks;
}

Overview::Graph Overview::resident_graph() const {
    return {resident_plot_, 1,
            processes_.size() > 1 ? std::optional(most_resident_) : std::nullopt};
}

Overview::Graph Overview::graph() const {
    if (processes_.size() == 1) {
        return {plot_of_largest_};
    }
    Graph graph{lineup_.sum_plot(), processes_.size()};
    const StepSpreads* spreads = query_.by_time ? nullptr : steps();
    const bool is_one_run = std::all_of(
        processes_.begin(), processes_.end(),
        [&](const Summary& other) { return other.process.run == processes_.front().process.run; });
    if (spreads != nullptr && (query_.series || spreads->steps.size() >= fewest_steps_to_plot)) {
        graph = {plot_of(*spreads), spreads->processes()};
        if (graph.processes == 1) {
            graph.process = spreads->steps.front().most_process;
        }
    } else if (graph.plot.layers.empty() || !is_one_run) {
        return {plot_of_largest_, 1, largest_};
    }
    graph.plot.subject = subject_of(processes_[largest_].process, processes_[largest_].has);
    return graph;
}

}  // namespace heapscope::analysis
