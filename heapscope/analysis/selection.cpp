#include "heapscope/analysis/selection.h"

#include <fmt/format.h>

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/analysis/rebuild.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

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

Selection select_in(const CodeModel& code, const StackSelector& wanted, const Moments& moments) {
    const Profile& profile = code.profile();
    require_heap(profile);
    ProcessShare share{profile.process, profile.path};
    const auto blocks = wanted.inherited ? StackTable::Blocks::inherited : StackTable::Blocks::own;
    const auto when = [&](const std::string& selector, std::size_t state) {
        return When{selector, moments.prefers_steps, 1, moment_of(profile, state), share};
    };
    const auto [state, before] = moments.states_in(profile);
    Selection part{.table = {code, state, blocks},
                   .has = profile.has,
                   .counts_pages = profile.process.measures == "pages",
                   .inherited_bytes = profile.states[state].inherited_bytes,
                   .when = when(moments.selector, state)};
    if (before) {
        const StackTable table(code, *before, blocks);
        part.table.add_before(table, table.places());
        part.when_before = when(moments.selector_before.value_or(""), *before);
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
    whole.when.processes = whole.when_before.processes = whole.processes.size();
    whole.has = lesser_of(whole.has, part.has);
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
    Inputs input = wanted.input;
    input.paths = paths;
    Processes processes(input);
    const auto part_of = [&](const CodeModel& code) -> Part {
        const Profile& profile = code.profile();
        if (!profile.has.block_counts &&
            (wanted.metric != profile::Counter::live_bytes || wanted.inherited)) {
            throw Error(fmt::format("{}: a {} has only live bytes; {} needs a profile",
                                    profile.path, profile.has.title,
                                    wanted.inherited ? "--inherited" : "this --metric"));
        }
        try {
            return {select_in(code, wanted, moments),
                    wanted.with_verdicts && processes.size() > 1
                        ? growth::analyse(code, {.max_sites = 0, .judges_every_stack = true})
                        : growth::Growth{}};
        } catch (const Error& error) {
            return {.refusal = error.what()};
        }
    };
    Selection whole;
    growth::MergedGrowth verdicts(0);
    std::vector<std::string> refusals;
    processes.for_each(part_of, [&](Part part) {
        if (part.refusal.empty()) {
            add_part(whole, std::move(part.selection));
            verdicts.add(std::move(part.growth));
        } else {
            refusals.push_back(part.refusal);
        }
    });
    processes.leave_out(refusals);
    if (whole.processes.size() > 1) {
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
    both.table.add_before(before.table, find_counterparts(before.table, both.table));
    both.has = lesser_of(both.has, before.has);
    both.when_before = before.when;
    // Nothing says which process of one run is which of the other.
    both.processes.clear();
    return both;
}

}  // namespace heapscope::analysis
