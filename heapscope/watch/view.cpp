#include "heapscope/watch/view.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <utility>

#include "heapscope/base/text.h"
#include "heapscope/report/graph.h"
#include "heapscope/report/ranking.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/table.h"

namespace heapscope::watch {
namespace {

using report::format_count;
using report::format_size;
using report::format_size_change;
using Processes = std::vector<const WatchedProcess*>;
using Function = std::pair<FunctionId, FunctionFigures>;

constexpr std::size_t narrowest_layout = 40;
constexpr std::size_t lines_round_graph = 4;
constexpr std::size_t longest_plain_name = 60;

/// Returns the view with its window shortened to the age of the oldest process, if that is less.
View with_window_of(const Processes& processes, const WatchList& list, View view) {
    constexpr std::int64_t tick_us = 100'000;
    std::int64_t age_us = 0;
    for (const WatchedProcess* process : processes) {
        age_us = std::max(age_us, list.now_unix_us() - process->start_unix_us());
    }
    // Rounded up, so that it begins before the first state.
    view.window =
        std::min(view.window, std::chrono::microseconds((age_us / tick_us + 1) * tick_us));
    return view;
}

std::int64_t window_start(const WatchList& list, const View& view) {
    return list.now_unix_us() - view.window.count();
}

std::string in_window(const View& view) {
    return "in " + report::format_duration(view.window.count());
}

profile::State last_state(const WatchedProcess& process) {
    const auto& states = process.profile().states;
    return states.empty() ? profile::State{} : states.back();
}

std::int64_t peak_bytes(const WatchedProcess& process) {
    const profile::Profile& profile = process.profile();
    return profile.states.empty() ? 0 : profile.states[profile.peak].bytes();
}

std::string status_of(const WatchedProcess& process) {
    if (process.profile().was_detached()) {
        return "detached";
    }
    if (process.is_over()) {
        return process.life() == Life::ended ? "ended" : "killed";
    }
    return process.is_recording() ? "on" : "off";
}

std::int64_t sort_key(const FunctionFigures& figures, Order order) {
    if (order == Order::growth) {
        return figures.recent_bytes;
    }
    return order == Order::size ? figures.bytes : figures.blocks;
}

FiguresByFunction figures_of(const Processes& processes, std::int64_t window_start_unix_us) {
    FiguresByFunction figures;
    for (const WatchedProcess* process : processes) {
        process->add_figures(figures, window_start_unix_us);
    }
    return figures;
}

/// Returns the first `most` functions from `begin` up to `end`, in this order.
std::vector<Function> first_functions(FiguresByFunction::const_iterator begin,
                                      FiguresByFunction::const_iterator end, Order order,
                                      std::size_t most) {
    std::vector<Function> first(std::min<std::size_t>(most, std::distance(begin, end)));
    std::partial_sort_copy(begin, end, first.begin(), first.end(),
                           [order](const Function& left, const Function& right) {
                               return std::tuple(-sort_key(left.second, order), left.first) <
                                      std::tuple(-sort_key(right.second, order), right.first);
                           });
    return first;
}

/// A function's name, with its file or object if it has no name or shares it with another. Memory
/// outside the heap is marked.
std::string label_of(const Function& function, const FiguresByFunction& figures, const View& view,
                     std::size_t room) {
    const profile::MemoryKind kind = function.first.first;
    const analysis::Place& place = *function.second.place;
    const std::string name = short_name_of(place);
    // Keys begin with the name, so those that share it follow each other.
    const auto first = figures.lower_bound({kind, name});
    const auto second = first == figures.end() ? first : std::next(first);
    const bool is_shared = second != figures.end() && second->first.first == kind &&
                           short_name_of(*second->second.place) == name;
    const std::string mark =
        kind == profile::MemoryKind::heap ? "" : fmt::format("[{}] ", name_of(kind));
    room -= mark.size();
    return mark + (place.function.empty() || is_shared
                       ? report::describe_row(place, {}, view.style, room)
                       : report::clip_middle(view.style.safe(name), room));
}

/// The usable bytes from before an attach that have been freed since then.
std::int64_t preexisting_freed(const Processes& processes, std::int64_t since) {
    std::int64_t bytes = 0;
    for (const WatchedProcess* process : processes) {
        bytes += last_state(*process).preexisting_freed_bytes -
                 process->state_at(since).preexisting_freed_bytes;
    }
    return bytes;
}

/// `largest Mesh::build 1.50 MiB`, `growing Log::add +32 B in 30 s`; empty if there is none. While
/// blocks from before an attach are freed, a rise may only take their place, so it is not called
/// growth.
std::string leader(const FiguresByFunction& figures, Order order, std::int64_t freed_bytes,
                   const View& view) {
    // Little of a thread's stack is ever touched, so stacks lead only by their growth.
    const auto end = order == Order::growth ? figures.end()
                                            : figures.lower_bound({profile::MemoryKind::stack, ""});
    const std::vector<Function> first = first_functions(figures.begin(), end, order, 1);
    if (first.empty() || sort_key(first[0].second, order) <= 0) {
        return "";
    }
    const FunctionFigures& sum = first[0].second;
    const std::string name = label_of(first[0], figures, view, longest_plain_name);
    if (order != Order::growth) {
        return fmt::format("largest {} {}", name, format_size(sum.bytes));
    }
    return fmt::format("{} {} {} {}", freed_bytes == 0 ? "growing" : "rising", name,
                       format_size_change(sum.recent_bytes), in_window(view));
}

/// `resident 23.0 MiB (+1.50 MiB in 30 s), mappings 4.00 MiB`: the sums of what the
/// processes have beside their heaps. Empty if there is nothing. Of the memory from before an
/// attach, only the changes are known.
std::string beside_heap(const Processes& processes, std::int64_t since, const View& view) {
    constexpr std::array names{"resident", "mappings", "stacks"};
    const auto sums_at = [&](std::optional<std::int64_t> unix_us) {
        std::array<std::int64_t, names.size()> sums{};
        for (const WatchedProcess* process : processes) {
            const std::int64_t moment = unix_us.value_or(process->last_state_unix_us());
            sums[0] += process->resident_at(moment).value_or(0);
            sums[1] += process->state_at(moment).mappings.whole();
            sums[2] += process->state_at(moment).thread_stacks.whole();
        }
        return sums;
    };
    const auto now = sums_at(std::nullopt);
    const auto before = sums_at(since);
    const bool is_attached = std::ranges::any_of(
        processes, [](const auto* process) { return !process->profile().has.whole_heap; });
    std::string text;
    const auto add = [&](std::string_view name, const std::string& size, std::int64_t change) {
        text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, size);
        text +=
            change == 0 ? "" : fmt::format(" ({} {})", format_size_change(change), in_window(view));
    };
    if (is_attached) {
        add("heap from before the attach", "unknown", -preexisting_freed(processes, since));
    }
    for (std::size_t i = 0; i < names.size(); ++i) {
        const bool is_known = i == 0 || !is_attached;
        if (now[i] != before[i] || (is_known && now[i] != 0)) {
            add(names[i], is_known ? format_size(now[i]) : "unknown", now[i] - before[i]);
        }
    }
    return text;
}

/// Draws a row for each process, or only for the largest if not all fit.
std::string process_table(Processes processes, std::int64_t since, const View& view) {
    const std::size_t room = std::max<std::size_t>(view.height / 5, 1);
    const std::size_t hidden = processes.size() - std::min(processes.size(), room);
    if (hidden > 0) {
        std::ranges::stable_sort(processes, std::greater{},
                                 [](const auto* process) { return last_state(*process).bytes(); });
        processes.resize(room);
    }
    report::Table table({"rank", "pid", "recording", "heap", in_window(view), "peak", "resident"},
                        "command");
    for (const WatchedProcess* process : processes) {
        const profile::Process& who = process->profile().process;
        const std::int64_t bytes = last_state(*process).bytes();
        const std::optional<std::int64_t> resident =
            process->resident_at(process->last_state_unix_us());
        table.add({who.rank ? std::to_string(*who.rank) : "", std::to_string(who.pid.value_or(0)),
                   status_of(*process), format_size(bytes),
                   format_size_change(bytes - process->state_at(since).bytes()),
                   format_size(peak_bytes(*process)), resident ? format_size(*resident) : ""},
                  view.style.safe(report::describe_command(who)), view.style);
    }
    return table.draw(view.style) + (hidden == 0 ? "" : fmt::format("and {} smaller\n", hidden));
}

/// The processes' sum at one moment for each column.
analysis::Plot curve_of(const Processes& processes, std::int64_t now, std::size_t columns) {
    std::int64_t start = now;
    for (const WatchedProcess* process : processes) {
        start = std::min(start, process->start_unix_us());
    }
    analysis::Plot plot{.axis = analysis::Axis::wall_us,
                        .subject = analysis::subject_of(processes[0]->profile().process,
                                                        processes[0]->profile().has)};
    if (processes.size() > 1) {
        plot.subject += fmt::format(", of {} processes", processes.size());
    }
    auto& points = plot.layers.emplace_back().points;
    const auto last = static_cast<std::int64_t>(columns);
    for (std::int64_t column = 0; column <= last; ++column) {
        analysis::PlotPoint& point = points.emplace_back();
        point.x = column == last ? now - start : (now - start) / last * column;
        for (const WatchedProcess* process : processes) {
            point.bytes += process->state_at(start + point.x).bytes();
        }
    }
    return plot;
}

std::string function_table(const FiguresByFunction& figures, const View& view, std::size_t rows) {
    if (figures.empty()) {
        return "function\nno recorded block is live\n";
    }
    constexpr std::array<const char*, 3> order_names{"size", "growth", "blocks"};
    report::Table table({"size", "blocks", in_window(view)},
                        fmt::format("function, by {}", order_names[profile::index_of(view.order)]));
    for (const Function& function :
         first_functions(figures.begin(), figures.end(), view.order, rows)) {
        const FunctionFigures& sum = function.second;
        table.add({format_size(sum.bytes), format_count(sum.blocks),
                   format_size_change(sum.recent_bytes)},
                  label_of(function, figures, view, view.style.width), view.style);
    }
    return table.draw(view.style);
}

/// Returns a warning for the processes' most serious lack; empty if there is none.
std::string worst_lack(const Processes& processes, const View& view) {
    const profile::Lack* worst = nullptr;
    for (const WatchedProcess* process : processes) {
        for (const profile::Lack& lack : process->profile().lacks) {
            worst = worst == nullptr || lack.kind < worst->kind ? &lack : worst;
        }
    }
    return worst == nullptr ? "" : "warning: " + view.style.safe(worst->message);
}

void append(std::vector<ScreenLine>& lines, std::string_view text, bool has_heading) {
    while (!text.empty()) {
        lines.push_back({std::string(take_until(text, '\n')), std::exchange(has_heading, false)});
    }
}

std::string time_of_day(std::int64_t unix_us) {
    const std::time_t seconds = unix_us / 1'000'000;
    std::tm local{};
    localtime_r(&seconds, &local);
    return fmt::format("{:02}:{:02}:{:02}", local.tm_hour, local.tm_min, local.tm_sec);
}

}  // namespace

std::vector<ScreenLine> render_screen(const WatchList& list, View view) {
    const Processes processes = list.processes();
    if (processes.empty()) {
        return {{"waiting for the profile's first record"}};
    }
    view = with_window_of(processes, list, view);
    view.style.width = std::max(view.style.width, narrowest_layout);
    const std::int64_t since = window_start(list, view);
    const FiguresByFunction figures = figures_of(processes, since);

    std::vector<ScreenLine> lines;
    append(lines, process_table(processes, since, view), true);
    if (const std::string beside = beside_heap(processes, since, view); !beside.empty()) {
        append(lines, report::wrap("", beside, view.style.width), false);
    }
    if (const std::string lack = worst_lack(processes, view); !lack.empty()) {
        lines.push_back({report::clip_end(lack, view.style.width)});
    }
    if (const std::size_t rows = view.height / 4; rows >= lines_round_graph) {
        const analysis::Plot curve = curve_of(processes, list.now_unix_us(), view.style.width);
        append(lines, report::draw_graph(curve, view.style, rows), false);
    }
    // Whatever the order, both the largest and the fastest-growing function are in sight.
    lines.push_back({leader(figures, view.order == Order::growth ? Order::size : Order::growth,
                            preexisting_freed(processes, since), view)});
    append(lines, function_table(figures, view, view.height), true);
    lines.resize(std::min(lines.size(), view.height));
    return lines;
}

std::string render_plain(const WatchList& list, const View& view) {
    std::string text;
    for (const WatchedProcess* process : list.processes()) {
        const profile::Profile& profile = process->profile();
        const profile::State state = last_state(*process);
        text +=
            fmt::format("{} {}: {} in {}, peak {}, {}{}", time_of_day(list.now_unix_us()),
                        view.style.safe(report::describe_process(profile.process, profile.path)),
                        format_size(state.bytes()), format_count(state.blocks(), "block"),
                        format_size(peak_bytes(*process)), process->is_over() ? "" : "recording ",
                        status_of(*process));
        const View own = with_window_of({process}, list, view);
        const FiguresByFunction figures = figures_of({process}, window_start(list, own));
        const std::int64_t freed = preexisting_freed({process}, window_start(list, own));
        for (const Order order : {Order::size, Order::growth}) {
            if (const std::string part = leader(figures, order, freed, own); !part.empty()) {
                text += "; " + part;
            }
        }
        if (const std::string beside = beside_heap({process}, window_start(list, own), own);
            !beside.empty()) {
            text += "; " + beside;
        }
        if (const std::string lack = worst_lack({process}, view); !lack.empty()) {
            text += "; " + lack;
        }
        text += '\n';
    }
    return text;
}

}  // namespace heapscope::watch
