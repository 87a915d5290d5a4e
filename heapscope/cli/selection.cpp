#include "heapscope/cli/selection.h"

#include <fmt/core.h>

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/analysis/rebuild.h"
#include "heapscope/profile/timeline.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/summary.h"

namespace heapscope::cli {
namespace {

using analysis::StackTable;
using profile::Profile;
using Selector = StackSelector::Selector;

struct Part {
    Selection selection;
    growth::Growth growth;
    std::string refusal;  ///< why the process has no part
};

void require_heap(const Profile& profile) {
    if (profile.process.measures == "none") {
        throw Error(profile.path + ": the heap was not measured (--heap=no)");
    }
    if (!profile.states.empty() && !profile.ever_recorded()) {
        throw Error(profile.path + ": recording was never started");
    }
}

struct Moments {
    std::string selector;
    Selector selector_before;
    /// The ends of the longest series go first, as a run's own ends are often both empty.
    bool prefers_steps = false;

    /// The state, and the one to compare it with.
    std::pair<std::size_t, std::optional<std::size_t>> states_in(const Profile& profile) const {
        if (prefers_steps) {
            const std::vector<profile::Series> series = profile::all_series(profile);
            if (!series.empty() && series.front().states.size() > 1) {
                return {series.front().states.back(), series.front().states.front()};
            }
        }
        const std::size_t state = profile::select_state(profile, selector);
        if (!selector_before) {
            return {state, std::nullopt};
        }
        return {state, profile::select_state(profile, *selector_before)};
    }
};

Moments single_moment(const StackSelector& wanted, const Selector& given) {
    return {given.value_or(counts_events(wanted.metric) ? "final" : "peak")};
}

Selection select_in(const Profile& profile, const StackSelector& wanted, const Moments& moments) {
    require_heap(profile);
    report::ProcessShare share{report::describe_process(profile.process, profile.path),
                               profile.process.pid, profile.process.rank};
    const auto table_at = [&](std::size_t state) {
        return StackTable(
            profile, state, wanted.input.alloc_fns,
            wanted.inherited ? StackTable::Blocks::inherited : StackTable::Blocks::own);
    };
    const auto describe = [&](std::size_t state) {
        return report::describe_moment(analysis::moment_of(profile, state)) + " of " + share.name;
    };
    const auto [state, before] = moments.states_in(profile);
    Selection part{.table = table_at(state),
                   .has_massif = profile.is_massif(),
                   .counts_pages = profile.process.measures == "pages",
                   .inherited_bytes = profile.states[state].inherited_bytes,
                   .when = describe(state)};
    if (before) {
        part.table.add_before(table_at(*before));
        part.when_before = describe(*before);
    }
    for (const StackTable::Entry& entry : part.table.entries()) {
        share.total += entry.counters - entry.before;
    }
    part.processes.push_back(std::move(share));
    return part;
}

void add_part(Selection& whole, Selection part) {
    if (whole.processes.empty()) {
        whole = std::move(part);
        return;
    }
    whole.table.add(part.table);
    whole.processes.push_back(std::move(part.processes.front()));
    whole.has_massif |= part.has_massif;
    // Children inherit the same blocks, so a sum would count them twice.
    whole.inherited_bytes = std::max(whole.inherited_bytes, part.inherited_bytes);
}

void mark_growing(Selection& whole, const growth::MergedGrowth& verdicts) {
    for (std::size_t i = 0; i < whole.processes.size(); ++i) {
        const growth::Summary& process = verdicts.processes()[i];
        whole.processes[i].growing =
            verdicts.counts(process) && process.verdict == growth::Verdict::growing;
    }
}

Selection select(const StackSelector& wanted, const std::vector<std::string>& paths,
                 const Moments& moments) {
    Processes processes(wanted.input, paths);
    const auto part_of = [&](const Profile& profile) -> Part {
        if (profile.is_massif() &&
            (wanted.metric != profile::Counter::live_bytes || wanted.inherited)) {
            throw Error(profile.path + ": a Massif file has only live bytes; " +
                        (wanted.inherited ? "--inherited" : "this --metric") + " needs a profile");
        }
        try {
            return {select_in(profile, wanted, moments),
                    wanted.with_verdicts && processes.size() > 1
                        ? growth::analyse(profile,
                                          {.alloc_fns = wanted.input.alloc_fns, .max_sites = 0})
                        : growth::Growth{}};
        } catch (const Error& error) {
            return {.refusal = error.what()};
        }
    };
    Selection whole;
    growth::MergedGrowth verdicts(0);
    LeftOut left_out;
    processes.for_each(part_of, [&](Part part) {
        if (part.refusal.empty()) {
            add_part(whole, std::move(part.selection));
            verdicts.add(std::move(part.growth));
        } else {
            left_out.add(part.refusal);
        }
    });
    left_out.settle(processes);
    if (const std::size_t count = whole.processes.size(); count > 1) {
        const auto in_each = [&](const std::string& word) {
            return fmt::format("'{}'{} in each of {} processes, added up", word,
                               moments.prefers_steps ? " step or snapshot" : "", count);
        };
        whole.when = in_each(moments.selector);
        whole.when_before = in_each(moments.selector_before.value_or(""));
        mark_growing(whole, verdicts);
    }
    return whole;
}

}  // namespace

Selection StackSelector::at(const Selector& selector) const {
    return select(*this, input.paths, single_moment(*this, selector));
}

Selection StackSelector::between_snapshots(const Selector& from, const Selector& to) const {
    return select(*this, input.paths, {to.value_or("last"), from.value_or("first"), !from && !to});
}

Selection StackSelector::between_runs(const std::string& older, const Selector& from,
                                      const std::vector<std::string>& newer,
                                      const Selector& to) const {
    const StackSelector without_verdicts{input, metric, inherited};
    const Selection before = select(without_verdicts, {older}, single_moment(*this, from));
    Selection both = select(without_verdicts, newer, single_moment(*this, to));
    if (both.counts_pages != before.counts_pages) {
        throw Error("the two runs cannot be compared: only one was recorded with --pages-as-heap");
    }
    both.table.add_before(before.table, analysis::find_counterparts(before.table, both.table));
    both.has_massif |= before.has_massif;
    both.when_before = before.when;
    // Nothing says which process of one run is which of the other.
    both.processes.clear();
    return both;
}

}  // namespace heapscope::cli
