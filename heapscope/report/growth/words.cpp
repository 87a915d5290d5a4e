#include "heapscope/report/growth/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "heapscope/analysis/growth/thresholds.h"
#include "heapscope/base/short_name.h"
#include "heapscope/report/growth/resident.h"
#include "heapscope/report/selection.h"
#include "heapscope/report/stacks.h"

namespace heapscope::report {
namespace {

using growth::Basis;
using growth::Pattern;
using growth::Site;
using growth::Summary;
using growth::Verdict;

bool is_native(const Summary& process) {
    return process.process.engine == "native";
}

constexpr std::string_view snapshot_advice =
    "take a snapshot in each step: with VALGRIND_TAKE_DETAILED_SNAPSHOT or --snapshot-at=FUNCTION, "
    "or for a server with `heapscope ctl PID snapshot` after each round of load";

std::int64_t whole(double number) {
    return std::llround(std::clamp(number, -9e18, 9e18));
}

std::string format_fraction(double number) {
    if (number >= 100 || number == std::floor(number)) {
        return format_count(whole(number));
    }
    const int decimals = 2 - static_cast<int>(std::floor(std::log10(number)));
    std::string text = fmt::format("{:.{}f}", number, decimals);
    text.erase(text.find_last_not_of('0') + 1);
    return text.ends_with('.') ? text.substr(0, text.size() - 1) : text;
}

/// Returns the unit in which rates are printed, and its length in the axis's own unit.
std::pair<std::string_view, double> rate_unit(const Summary& process) {
    if (process.basis == Basis::steps) {
        return {"a step", 1};
    }
    if (process.time_unit == "ms") {
        return {process.idle_us > 0 ? "a second of activity" : "a second", 1e3};
    }
    if (process.time_unit == "B") {
        return {"per MiB allocated and freed", 1 << 20};
    }
    return {"per million instructions", 1e6};
}

std::string describe_position(double position, const Summary& process) {
    if (process.basis == Basis::steps) {
        return "step " + format_count(whole(position));
    }
    const std::string time = format_time(whole(position), process.time_unit);
    return process.time_unit == "i" ? time + " instructions" : "time " + time;
}

std::string series_name(const std::string& name) {
    return name.empty() ? "the unnamed series" : "the series \"" + name + '"';
}

std::string describe_samples(const Summary& process) {
    const std::string samples =
        process.basis == Basis::steps
            ? count_of(process.samples, "step") + " of " + series_name(process.series)
            : count_of(process.samples, "snapshot") + " in time";
    return process.only_thread ? fmt::format("{}, in thread {} only", samples, *process.only_thread)
                               : samples;
}

std::string describe_forecast(std::string_view subject, const growth::LimitForecast& forecast,
                              const Summary& process) {
    if (!forecast.bytes) {
        return fmt::format(
            "{} is unknown, since the process was attached to, so there is no date for {}.",
            subject, format_size(forecast.limit));
    }
    const std::int64_t heap_bytes = whole(*forecast.bytes);
    const bool look_alike =
        heap_bytes != forecast.limit && format_size(heap_bytes) == format_size(forecast.limit);
    const auto size = [&](std::int64_t bytes) {
        return look_alike ? format_count(bytes) + " B" : format_size(bytes);
    };
    const std::string limit = size(forecast.limit);
    const std::string heap = fmt::format("{} ends at {}", subject, size(heap_bytes));
    if (forecast.is_offset) {
        return heap +
               ". It is not rising, since as much is freed elsewhere, so there is no date for " +
               limit + '.';
    }
    if (!forecast.time) {
        return heap + (process.verdict == Verdict::undecided
                           ? ". It is too early to say when it reaches " + limit + '.'
                           : ". It shows no rise, so there is no date for " + limit + '.');
    }
    const std::string when = describe_position(*forecast.time, process);
    if (forecast.already_reached) {
        return heap + ", and had reached " + limit + " by " + when + '.';
    }
    return fmt::format("{}{} reaches {} at {}{}.", heap,
                       forecast.speeds_up ? ". Its growth speeds up, and if that goes on it"
                                          : ", and at this rate",
                       limit, when, process.idle_us > 0 ? ", if the load has no more pauses" : "");
}

std::string describe_resident_forecast(const growth::Resident& resident, std::int64_t limit,
                                       const Summary& process) {
    if (!resident.limit_time) {
        return "It is too early to say when the resident size reaches " + format_size(limit) + '.';
    }
    return describe_forecast("The resident size",
                             {.limit = limit,
                              .bytes = static_cast<double>(resident.last_bytes),
                              .time = resident.limit_time,
                              .already_reached = resident.reached_limit},
                             process);
}

/// If other memory rises and the heap does not, the heap's forecast is left out, since it would
/// only mislead.
std::vector<std::string> describe_forecasts(const growth::LimitForecast& heap,
                                            const Summary& process) {
    std::vector<std::string> notes;
    if (process.total_forecast) {
        notes.push_back(describe_forecast("The sum of heap, mappings and stacks",
                                          *process.total_forecast, process));
    }
    if (const auto& resident = process.resident;
        resident && (resident->rises() || resident->reached_limit)) {
        notes.push_back(describe_resident_forecast(*resident, heap.limit, process));
    }
    if (heap.time || !heap.bytes || notes.empty()) {
        notes.insert(notes.begin(), describe_forecast("The whole heap", heap, process));
    }
    return notes;
}

std::string_view block_noun(profile::MemoryKind kind) {
    if (kind == profile::MemoryKind::heap) {
        return "block";
    }
    return kind == profile::MemoryKind::mapping ? "mapping" : "thread";
}

/// A length on the axis: `48 steps`, `1.50 s`.
std::string describe_length(double length, const Summary& process) {
    if (process.basis == Basis::steps) {
        return format_count(whole(length), "step");
    }
    return format_time(whole(length), process.time_unit) +
           (process.time_unit == "i" ? " instructions" : "");
}

/// `0-3,7`
std::string format_ranges(const std::set<std::int64_t>& numbers) {
    std::string text;
    for (const std::int64_t number : numbers) {
        if (!numbers.contains(number - 1)) {
            text += fmt::format("{}{}", text.empty() ? "" : ",", number);
        } else if (!numbers.contains(number + 1)) {
            text += fmt::format("-{}", number);
        }
    }
    return text;
}

/// Where a cause grows, if there is more than one process that it could be in.
std::string describe_owners(const growth::Cause& cause, std::span<const Summary> processes) {
    constexpr std::size_t longest_list = 40;
    const std::set<std::int64_t> ranks = ranks_of(cause, processes);
    const std::string list = format_ranges(ranks);
    if (list.size() > longest_list) {
        return "on " + count_of(ranks.size(), "rank");
    }
    if (!ranks.empty()) {
        return (ranks.size() == 1 ? "on rank " : "on ranks ") + list;
    }
    if (const std::size_t count = std::ranges::count(cause.is_in_process, true); count > 1) {
        return "in " + count_of(count, "process", "processes");
    }
    const Summary& process = processes[cause.process];
    const bool has_peers = std::ranges::count(processes, process.basis, &Summary::basis) > 1;
    return has_peers ? "in " + describe_process(process.process, process.path) : "";
}

std::string describe_sites_verdict(const Summary& process) {
    if (process.basis == Basis::never_recorded) {
        return "undecided: " + describe_emptiness(process.only_stacks);
    }
    if (process.basis == Basis::no_such_series) {
        return process.range_error.empty()
                   ? "undecided: no snapshot of " + series_name(process.series)
                   : "undecided: it lacks the part that --from or --to names";
    }
    if (process.samples == 0) {
        return "undecided: no snapshot holds a block";
    }
    if (process.too_brief) {
        return fmt::format(
            "undecided: the snapshots span less than the {} ms that are needed; run longer, or "
            "with --time-unit={}",
            growth::threshold::milliseconds, is_native(process) ? 'B' : 'i');
    }
    if (process.verdict == Verdict::undecided) {
        const std::size_t off = process.unrecorded_steps;
        if (off > 1) {
            return fmt::format(
                "undecided after {}, {} of them with recording off: at least {} are needed with it "
                "on",
                describe_samples(process), format_count(static_cast<std::int64_t>(off)),
                format_count(static_cast<std::int64_t>(process.samples_needed - off)));
        }
        return fmt::format("undecided after {}: at least {} are needed", describe_samples(process),
                           format_count(static_cast<std::int64_t>(process.samples_needed)));
    }
    if (process.verdict == Verdict::steady) {
        return "steady over " + describe_samples(process);
    }
    if (process.total_rate() == 0) {
        return "growing in blocks, over " + describe_samples(process);
    }
    const auto [unit, length] = rate_unit(process);
    return fmt::format("growing by {}{} {}, over {}", process.exact_rate ? "" : "about ",
                       format_fractional_size(process.total_rate() * length), unit,
                       describe_samples(process));
}

}  // namespace

std::string describe_bytes_rate(double rate, const Summary& process) {
    const auto [unit, length] = rate_unit(process);
    return fmt::format("+{} {}", format_fractional_size(rate * length), unit);
}

std::string format_fractional_size(double bytes) {
    return bytes < 1000 ? format_fraction(bytes) + " B" : format_size(whole(bytes));
}

std::string describe_verdict(const Summary& process, Advice advice) {
    if (process.verdict == Verdict::growing || !process.resident_rises()) {
        return describe_sites_verdict(process);
    }
    return describe_sites_verdict(process) +
           (process.verdict == Verdict::steady ? ", but " : "; ") +
           describe_resident_rise(process, advice);
}

std::string describe_missing_series(const Summary& process) {
    constexpr std::size_t most_names = 8;
    if (!process.range_error.empty()) {
        return process.range_error;
    }
    if (!process.has.steps) {
        return fmt::format("{} is a {}, which has no series of steps: give the .hsp profile",
                           process.path, process.has.title);
    }
    if (process.other_series.empty()) {
        return fmt::format("{} has no series of steps: {}", process.path, snapshot_advice);
    }
    std::string names;
    for (std::size_t i = 0; i < std::min(most_names, process.other_series.size()); ++i) {
        names += (i == 0 ? "\"" : ", \"") + process.other_series[i] + '"';
    }
    return fmt::format("{} has no series \"{}\", only {}{}", process.path, process.series, names,
                       process.other_series.size() > most_names ? ", ..." : "");
}

std::vector<std::string> describe_rate(const growth::Cause& cause,
                                       std::span<const Summary> processes) {
    std::vector<std::string> clauses{
        (cause.exact_rate ? "" : "about ") +
            describe_bytes_rate(cause.bytes_rate, processes[cause.process]) +
            (cause.kind == profile::MemoryKind::heap
                 ? ""
                 : ' ' + describe_kind(cause.kind, cause.managed_heap)),
        cause.stacks > 1
            ? "in " + count_of(cause.stacks,
                               cause.kind == profile::MemoryKind::stack ? "call stack" : "stack")
            : "",
        describe_owners(cause, processes)};
    std::erase(clauses, "");
    return clauses;
}

std::string describe_pattern(const Site& site, const Summary& process) {
    std::string text(pattern_name(site.pattern));
    if (site.blocks_rate > 0) {
        const auto [unit, length] = rate_unit(process);
        const double blocks = *site.blocks_rate * length;
        text += fmt::format(": +{} {}{} {}", format_fraction(blocks), block_noun(site.kind),
                            blocks == 1 ? "" : "s", unit);
    }
    return text + ", from " + describe_position(site.since, process);
}

std::string describe_ages(const growth::Ages& ages, const Summary& process) {
    return fmt::format("{}{} from the first {} are still alive; the others live about {}",
                       ages.is_exact ? "" : "about ", format_count(whole(ages.old_blocks), "block"),
                       describe_length(ages.born_within, process),
                       describe_length(ages.usual_life, process));
}

std::string describe_ignored(const growth::MergedGrowth& merged) {
    const std::size_t stacks = merged.total(&Summary::ignored_stacks);
    return stacks == 0
               ? "nothing that grows"
               : describe_bytes_rate(merged.total(&Summary::ignored_bytes_rate), merged.lead()) +
                     ", in " + count_of(stacks, "stack");
}

std::string describe_last_size(const Site& site) {
    const std::string size = format_size(whole(site.last_bytes));
    return site.last_blocks
               ? size + " in " + format_count(whole(*site.last_blocks), block_noun(site.kind))
               : size;
}

std::string snapshot_option(const growth::StepFunction& function) {
    const auto is_plain = [](char c) {
        return (is_name_char(c) && c != '$') || c == ':' || c == '.';
    };
    if (std::ranges::all_of(function.name, is_plain)) {
        return "--snapshot-at=" + function.name;
    }
    std::string option = "--snapshot-at='";
    for (const char c : function.name) {
        option += c == '\'' ? std::string("'\\''") : std::string(1, c);
    }
    return option + '\'';
}

std::string describe_step_function(const growth::StepFunction& function) {
    return fmt::format(
        "Try this function, which may be entered once in each step, as one of its stacks "
        "allocated {}:",
        format_count(function.allocations, "time"));
}

std::vector<std::string> growth_footnotes(const Summary& process) {
    std::vector<std::string> notes;
    if (process.forecast) {
        notes = describe_forecasts(*process.forecast, process);
    }
    const std::string_view seen = process.basis == Basis::steps ? "steps" : "time";
    if (process.verdict == Verdict::growing) {
        notes.push_back(fmt::format(
            "The verdict describes the {} seen: a cache that is still filling counts as growth.",
            seen));
    } else if (process.verdict == Verdict::steady) {
        notes.push_back(
            fmt::format("The verdict describes the {} seen: a creep of {} would have shown even at "
                        "the noisiest "
                        "line. A longer run may show a slower one.",
                        seen, describe_bytes_rate(process.detectable_rate, process).substr(1)));
    }
    if (!process.has.whole_heap) {
        notes.emplace_back(
            "The process was attached to. Blocks from before that have no stacks, and their frees "
            "are set against the rises of blocks of like size.");
    }
    if (std::string level = describe_level_resident(process); !level.empty()) {
        notes.push_back(std::move(level));
    }
    if (process.idle_us > 0) {
        notes.push_back("Left out because the process was idle: " +
                        format_time(whole(process.idle_us / 1000), "ms") + '.');
    }
    if (process.unrecorded_steps > 0) {
        notes.push_back("Left out because recording was off: " +
                        count_of(process.unrecorded_steps, "step") + '.');
    }
    if (process.teardown_samples > 0) {
        notes.push_back("Left out as the program's teardown: " +
                        count_of(process.teardown_samples, "snapshot") + '.');
    }
    if (process.totals_only && process.samples >= growth::threshold::samples) {
        notes.emplace_back(
            "Too few snapshots have stacks, so this judges the total and names no site. "
            "Record with --detailed-freq=1.");
    }
    if (!process.has.steps) {
        notes.push_back(describe_limits(process.has));
    } else if (process.basis == Basis::time && process.other_series.empty()) {
        notes.push_back(fmt::format("For bytes a step, {}.", snapshot_advice));
    }
    if (process.basis == Basis::steps && !process.other_series.empty()) {
        notes.push_back(
            fmt::format("--name chooses among {}, such as {}.",
                        count_of(process.other_series.size(), "other series", "other series"),
                        series_name(process.other_series[0])));
    }
    return notes;
}

}  // namespace heapscope::report
