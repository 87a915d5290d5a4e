// What grows in one process. docs/growth.md describes the method.
#pragma once

#include <map>
#include <set>

#include "heapscope/analysis/code/model.h"
#include "heapscope/analysis/growth/forecast.h"
#include "heapscope/analysis/growth/held_by.h"
#include "heapscope/analysis/growth/resident.h"
#include "heapscope/analysis/growth/step_function.h"

namespace heapscope::growth {

struct Options {
    std::optional<std::string> series;  ///< a name or a glob; by default the longest
    bool over_time = false;             ///< even if there are requested snapshots
    /// Selectors of the part of the run to judge: those of `profile::select_state`, or `step:N`.
    std::optional<std::string> from;
    std::optional<std::string> to;
    std::optional<std::int64_t> limit;  ///< a size, to say when it is reached
    std::size_t max_sites = 10;         ///< with 0, there is only the summary
    bool judges_every_stack = false;    ///< even those that --ignore and --focus leave out
};

/// What the ages of a site's blocks show.
struct Ages {
    double old_blocks = 0;  ///< born in the span's first `born_within`, and still alive
    bool is_exact = false;
    double born_within = 0;
    double usual_life = 0;  ///< of the blocks that died
};

/// Rates are per step, or over time per `time_unit`. Positions are steps from 0, or times.
struct Site {
    analysis::CallStack stack;
    std::size_t stacks = 1;  ///< how many grow as one; `stack` is the one that gained most
    Pattern pattern = Pattern::level;
    double bytes_rate = 0;  ///< 0 if steady
    std::optional<double> blocks_rate;
    bool exact_rate = false;  ///< else it is a mean or an estimate
    double since = 0;         ///< the position of the first rise, unless steady
    double gain = 0;          ///< in bytes, over the span
    std::optional<Ages> ages;
    double last_bytes = 0;
    std::optional<double> last_blocks;
    /// Live bytes at a few even positions; blocks if `trend_in_blocks`.
    std::vector<double> trend;
    bool trend_in_blocks = false;
    std::optional<analysis::CallStack> source;  ///< the one site that a transfer comes from
    bool contested = false;                     ///< see `Rise`
    bool may_be_free_list = false;
    bool inherited = false;
    profile::MemoryKind kind = profile::MemoryKind::heap;
    std::size_t process = 0;  ///< its position in `MergedGrowth::processes`
};

/// What a function called, and then its callers from the nearest outwards, by their short names.
using Route = std::vector<std::string>;

/// The sum of the sites that share a kind of memory, a `listing_group` and the line of their cause.
/// It has the stack and the pattern of the fastest site. Only growing causes are added up over
/// processes.
struct Cause : Site {
    std::set<std::size_t> fingerprints;  ///< of its stacks
    std::vector<bool> is_in_process;     ///< by position, like `process`
    /// If the function has no line numbers, the cause covers all its calls. This has the rate of
    /// each.
    std::map<Route, double> routes;
    /// Its stack ends before any of the user's code, and may be cut short by the profiler's
    /// --depth.
    bool may_be_cut = false;
    double largest_rate = 0;  ///< in any one process
    analysis::ManagedHeap managed_heap = analysis::ManagedHeap::none;
    bool leads_managed_heap = false;  ///< it is the worst cause in its managed heap and process
    HeldBy held_by;                   ///< of a cause in the heap that rises
};

/// What the verdict rests on.
enum class Basis : std::uint8_t { steps, time, never_recorded, no_such_series };

struct Summary {
    profile::Process process;
    std::string path;
    Basis basis = Basis::steps;
    Verdict verdict = Verdict::undecided;   ///< on the heap, the mappings and the stacks
    std::string series;                     ///< empty for the unnamed one
    std::vector<std::string> other_series;  ///< longest first
    std::string time_unit;                  ///< over time: `i`, `B` or `ms`
    std::size_t samples = 0;                ///< steps, or snapshots over time
    std::size_t samples_needed = 0;         ///< in all, if undecided
    std::size_t unrecorded_steps = 0;       ///< left out at either end
    std::size_t teardown_samples = 0;       ///< left out at the end
    double idle_us = 0;                     ///< left out as pauses
    bool too_brief = false;                 ///< the snapshots span under `threshold::milliseconds`
    std::string range_error;  ///< why `from` or `to` selects nothing, with `no_such_series`
    profile::Capabilities has;
    std::optional<std::uint32_t> only_thread;
    bool totals_only = false;  ///< too few of the snapshots have stacks
    double bytes_rate = 0;     ///< the sum of the heap's growing sites
    double mapping_rate = 0;
    double stack_rate = 0;
    double undecided_bytes_rate = 0;
    bool exact_rate = true;
    double detectable_rate = 0;     ///< see `Findings`
    std::size_t growing_sites = 0;  ///< of the heap, as is the next
    std::size_t changed_sites = 0;
    std::size_t other_causes = 0;  ///< those that do not grow
    /// What would have been growing or undecided without --ignore.
    double ignored_bytes_rate = 0;
    std::size_t ignored_stacks = 0;
    bool is_filtered = false;  ///< --ignore was given
    bool only_stacks = false;  ///< with `never_recorded`: it has threads' stacks, but no heap
    std::optional<LimitForecast> forecast;  ///< of the whole heap
    /// The same with the mappings and the stacks, if any of those grow.
    std::optional<LimitForecast> total_forecast;
    std::optional<Resident> resident;
    MissingHolders missing_holders;
    std::int64_t peak_bytes = 0;
    std::optional<StepFunction> step_function;  ///< if it has no requested snapshots
    std::vector<profile::Note> reasons;         ///< why nothing was recorded, if the profile says

    /// The sum of all growing causes.
    double total_rate() const { return bytes_rate + mapping_rate + stack_rate; }
    bool resident_rises() const { return resident && resident->rises(); }
    bool is_all_steady() const { return verdict == Verdict::steady && !resident_rises(); }
};

struct Growth {
    Summary summary;
    /// The heap's. Growing sites first, worst first; then undecided ones, transfers, replacements
    /// and the rest.
    std::vector<Site> sites;
    /// Of all kinds, in the same order. `max_sites` does not limit the growing ones, as their sums
    /// must be whole.
    std::vector<Cause> causes;
};

Growth analyse(const analysis::CodeModel& code, const Options& options = {});

}  // namespace heapscope::growth
