#include "heapscope/analysis/selection.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/analysis/outside_heap.h"
#include "heapscope/analysis/rebuild.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/limits.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {
namespace {

using profile::Gauge;
using profile::MemoryKind;
using profile::Profile;
using profile::State;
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
    /// Compare the first and last step of the longest series if there is one, because the heap is
    /// often empty at both ends of a run.
    bool prefers_steps = false;

    bool is_peak() const { return selector == "peak" && !selector_before; }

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

    /// The same for mappings and stacks. Only heap events cause automatic snapshots, so other
    /// memory may change long after the last one, and `last` then means the final state.
    std::pair<std::size_t, std::optional<std::size_t>> outside_states_in(
        const Profile& profile) const {
        auto states = states_in(profile);
        if (selector == "last" && !profile.states[states.first].is_requested()) {
            states.first = profile.states.size() - 1;
        }
        return states;
    }
};

Moments single_moment(const StackSelector& wanted, const Selector& given) {
    return {given.value_or(counts_events(wanted.metric) ? "final" : "peak")};
}

Selection select_kind(const CodeModel& code, const StackSelector& wanted, const Moments& moments,
                      MemoryKind kind) {
    const Profile& profile = code.profile();
    ProcessShare share{profile.process, profile.path};
    const auto blocks = wanted.inherited ? StackTable::Blocks::inherited : StackTable::Blocks::own;
    auto [state, before] =
        kind == MemoryKind::heap ? moments.states_in(profile) : moments.outside_states_in(profile);
    const bool is_peak_of_kind = kind != MemoryKind::heap && moments.is_peak();
    state = is_peak_of_kind ? peak_of_kind(profile, kind) : state;
    const auto when = [&](const std::string& selector, std::size_t at) {
        return When{selector, moments.prefers_steps,  is_peak_of_kind,
                    1,        moment_of(profile, at), share};
    };
    Selection part{.kind = kind,
                   .table = {code, state, blocks, kind},
                   .has = profile.has,
                   .counts_pages = profile.process.measures == "pages",
                   .inherited_bytes = profile.states[state].inherited_bytes,
                   .when = when(moments.selector, state)};
    if (before) {
        const StackTable table(code, *before, blocks, kind);
        part.table.add_before(table, table.places());
        part.when_before = when(moments.selector_before.value_or(""), *before);
    }
    if (kind != MemoryKind::heap) {
        const profile::MappedBytes& sums = mapped_bytes(profile.states[state], kind);
        part.inherited_bytes = sums.inherited;
        if (profile.has.whole_heap || before) {
            part.unrecorded = {sums.unrecorded,
                               mapped_bytes(part.when_before.moment.state, kind).unrecorded};
        }
    } else if (before) {
        part.preexisting_freed = {profile.states[state].preexisting_freed_bytes,
                                  profile.states[*before].preexisting_freed_bytes};
    }
    for (const StackTable::Entry& entry : part.table.entries()) {
        share.total += entry.counters - entry.before;
    }
    part.processes.push_back(std::move(share));
    return part;
}

Level reserved_level(const Profile& profile, const Moments& moments) {
    const auto reserved = [](const State& state) { return state.gauges[Gauge::reserved_bytes]; };
    if (moments.is_peak()) {
        return {reserved(*std::ranges::max_element(profile.states, {}, reserved))};
    }
    const auto [state, before] = moments.outside_states_in(profile);
    return {reserved(profile.states[state]), before ? reserved(profile.states[*before]) : 0};
}

std::optional<Level> resident_level(const Profile& profile, const Moments& moments) {
    const std::vector<State>& states = profile.states;
    if (moments.is_peak()) {
        return std::ranges::any_of(states, &State::has_resident)
                   ? std::optional(Level{states.back().gauges[Gauge::resident_peak_bytes]})
                   : std::nullopt;
    }
    const auto [state, before] = moments.outside_states_in(profile);
    // Not every state is measured, so each end moves towards the other until it finds one that is.
    const auto measured = [&](std::size_t from, std::size_t towards) {
        while (from != towards && !states[from].has_resident) {
            from = from < towards ? from + 1 : from - 1;
        }
        return from;
    };
    const std::size_t last = measured(state, before.value_or(state));
    const std::size_t first = measured(before.value_or(state), state);
    if (!states[last].has_resident || (first == last && before.value_or(state) != state)) {
        return std::nullopt;
    }
    return Level{states[last].program_resident_bytes(),
                 before ? states[first].program_resident_bytes() : 0,
                 last != state || first != before.value_or(state)};
}

Selection select_in(const CodeModel& code, const StackSelector& wanted, const Moments& moments) {
    const Profile& profile = code.profile();
    if (wanted.kind != MemoryKind::heap) {
        if (!profile.has.mappings) {
            throw Error(profile.path +
                        ": it has no mappings or threads' stacks; they need a "
                        "profile that was recorded with --mappings=yes");
        }
        return select_kind(code, wanted, moments, wanted.kind);
    }
    require_heap(profile);
    Selection part = select_kind(code, wanted, moments, MemoryKind::heap);
    part.resident = resident_level(profile, moments);
    if (profile.has.mappings) {
        if (profile.has.whole_heap) {
            part.reserved = reserved_level(profile, moments);
        }
        for (const MemoryKind kind : kinds_outside_heap) {
            part.outside_heap.push_back(select_kind(code, wanted, moments, kind));
        }
    }
    return part;
}

Level sum_of(const Level& one, const Level& other) {
    const auto add = [](std::int64_t a, std::int64_t b) {
        constexpr std::int64_t most = profile::limits::largest_total;
        return std::clamp(a + b, -most, most);
    };
    return {add(one.bytes, other.bytes), add(one.before, other.before),
            one.is_nearby || other.is_nearby};
}

/// The sum is unknown if either part is.
std::optional<Level> sum_of(const std::optional<Level>& one, const std::optional<Level>& other) {
    return one && other ? std::optional(sum_of(*one, *other)) : std::nullopt;
}

void add_table(Selection& whole, Selection& part) {
    whole.table.add(part.table);
    whole.processes.push_back(std::move(part.processes.front()));
    whole.when.processes = whole.when_before.processes = whole.processes.size();
    whole.has = lesser_of(whole.has, part.has);
    whole.unrecorded = sum_of(whole.unrecorded, part.unrecorded);
    whole.preexisting_freed = sum_of(whole.preexisting_freed, part.preexisting_freed);
    // Children inherit the same blocks, so a sum would count them twice.
    whole.inherited_bytes = std::max(whole.inherited_bytes, part.inherited_bytes);
}

/// Calls `join` for the table of each kind that both have, and drops the other kinds.
template <typename Join>
void join_tables(Selection& whole, Selection& part, Join join) {
    join(whole, part);
    whole.outside_heap.resize(std::min(whole.outside_heap.size(), part.outside_heap.size()));
    for (std::size_t i = 0; i < whole.outside_heap.size(); ++i) {
        join(whole.outside_heap[i], part.outside_heap[i]);
    }
}

void add_part(Selection& whole, Selection part) {
    if (whole.processes.empty()) {
        whole = std::move(part);
        return;
    }
    join_tables(whole, part, add_table);
    whole.reserved = sum_of(whole.reserved, part.reserved);
    whole.resident = sum_of(whole.resident, part.resident);
}

std::optional<Level> compared(const std::optional<Level>& newer,
                              const std::optional<Level>& older) {
    return newer && older ? std::optional(Level{newer->bytes, older->bytes}) : std::nullopt;
}

void compare_tables(Selection& newer, const Selection& older) {
    newer.table.add_before(older.table, find_counterparts(older.table, newer.table));
    newer.has = lesser_of(newer.has, older.has);
    newer.when_before = older.when;
    newer.unrecorded = compared(newer.unrecorded, older.unrecorded);
    // The processes of two runs cannot be matched, so there are no figures by process.
    newer.processes.clear();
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
    const StackSelector without_verdicts{input, metric, inherited, false, kind};
    Selection before = select(without_verdicts, {older}, single_moment(*this, from));
    Selection both = select(without_verdicts, newer, single_moment(*this, to));
    if (both.counts_pages != before.counts_pages) {
        throw Error("the two runs cannot be compared: only one was recorded with --pages-as-heap");
    }
    join_tables(both, before, compare_tables);
    both.reserved = compared(both.reserved, before.reserved);
    both.resident = compared(both.resident, before.resident);
    return both;
}

}  // namespace heapscope::analysis
