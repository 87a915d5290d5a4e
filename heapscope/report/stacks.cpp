#include "heapscope/report/stacks.h"

#include <fmt/format.h>

#include "heapscope/analysis/code/callers.h"
#include "heapscope/analysis/code/names.h"
#include "heapscope/base/text.h"

namespace heapscope::report {
namespace {

using analysis::Place;

/// Clips a name to `width`. It drops outer namespaces first, since the function's own name says
/// more.
std::string clip_name(std::string_view name, std::size_t width) {
    for (std::string_view rest = name;
         columns_of(name) > width && rest.find("::") != std::string_view::npos;) {
        rest.remove_prefix(rest.find("::") + 2);
        if (columns_of(rest) + 5 <= width) {
            return "...::" + std::string(rest);
        }
    }
    return clip_middle(name, width);
}

std::size_t room_behind(std::size_t indent, const Style& style) {
    return std::max(style.width, indent + 14) - indent;
}

/// `from main (sim.c:40)`
std::string stack_line(std::string_view word, const Place& place, const Style& style,
                       std::size_t indent) {
    return fmt::format("{:{}}{} {}\n", "", indent, style.paint(Tone::faint, word),
                       describe_place(place, style, room_behind(indent, style) - word.size() - 1));
}

}  // namespace

std::string describe_whereabouts(const Place& place, const Style& style) {
    if (!place.file.empty()) {
        const std::string file = style.safe(style.full_names ? place.file : base_name(place.file));
        return place.line == 0 ? file : fmt::format("{}:{}", file, place.line);
    }
    // A library's version takes room that the function's name needs.
    return place.object.empty() ? ""
                                : "in " + style.safe(analysis::short_object_name(place.object));
}

std::string describe_place(const Place& place, const Style& style, std::size_t width) {
    const std::string name = style.safe(style.full_names ? name_of(place) : short_name_of(place));
    width = style.full_names ? SIZE_MAX / 2 : width;
    std::string where = describe_whereabouts(place, style);
    if (where.empty() || width < 16) {
        return clip_name(name, width);
    }
    where = clip_middle(where, width - 3 - std::min(columns_of(name), width / 2));
    return fmt::format("{} ({})", clip_name(name, width - 3 - columns_of(where)), where);
}

std::string describe_cause(const analysis::CallStack& stack, const Style& style,
                           std::size_t width) {
    std::string place = describe_place(stack.cause_place(), style, width);
    const std::string via = style.safe(analysis::via_of(stack));
    constexpr std::size_t shortest_via = 16;
    const std::size_t room = width - std::min(width, columns_of(place) + 5);
    if (via.empty() || room < std::min(shortest_via, columns_of(via))) {
        return place;
    }
    return place + " via " + clip_name(via, room);
}

std::string describe_callers(const analysis::CallStack& stack, std::size_t head, const Style& style,
                             std::size_t indent) {
    const auto [levels, left_out] = analysis::shown_callers(stack, head, style.callers);
    std::string out;
    for (const std::size_t level : levels) {
        out += stack_line("from", stack.places[level], style, indent);
    }
    if (left_out > 0 && style.callers > 0) {
        const std::string count = count_of(left_out, "more caller");
        out += fmt::format("{:{}}{}\n", "", indent, style.paint(Tone::faint, "... " + count));
    }
    return out;
}

std::string describe_stack(std::string_view label, const analysis::CallStack& stack,
                           std::size_t head, const Style& style) {
    const std::size_t indent = columns_of(label) + 2;
    const std::string place =
        describe_place(stack.places[head], style, room_behind(indent, style) + 2);
    return fmt::format("{}{}\n{}{}", label, style.paint(Tone::heading, place),
                       head > 0 ? stack_line("via", stack.places[head - 1], style, indent) : "",
                       describe_callers(stack, head, style, indent));
}

std::string describe_command(const profile::Process& process) {
    return process.title.empty()
               ? std::string(without_first(process.command, folder_of(process.program).size()))
               : process.title;
}

std::string describe_process(const profile::Process& process, std::string_view path) {
    const std::string_view program =
        process.title.empty() ? base_name(process.program) : process.title;
    std::string which =
        process.pid ? fmt::format("pid {}", *process.pid) : std::string(base_name(path));
    if (program.empty() && !process.rank) {
        return which;
    }
    return process.rank ? fmt::format("rank {} ({}, {})", *process.rank, program, which)
                        : fmt::format("{} ({})", program, which);
}

void write_place_fields(JsonWriter& json, const Place& place) {
    json.text_or_null("function", place.function)
        .text_or_null("file", place.file)
        .field("line", known_if(place.line != 0, place.line));
}

void write_cause_fields(JsonWriter& json, const analysis::CallStack& stack) {
    const Place& place = stack.cause_place();
    write_place_fields(json, place);
    json.text_or_null("object", place.object)
        .text_or_null("address", place.function.empty() ? address_of(place) : "")
        .text_or_null("via", analysis::via_of(stack));
}

void write_stack(JsonWriter& json, const analysis::CallStack& stack) {
    json.begin_array();
    for (const Place& place : stack.places) {
        write_place_fields(json.begin_object(), place);
        json.text_or_null("object", place.object).text_or_null("address", address_of(place)).end();
    }
    json.end();
}

}  // namespace heapscope::report
