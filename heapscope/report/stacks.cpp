#include "heapscope/report/stacks.h"

#include <fmt/core.h>

#include "heapscope/analysis/callers.h"
#include "heapscope/analysis/names.h"
#include "heapscope/base/text.h"

namespace heapscope::report {
namespace {

using analysis::Place;

std::string whereabouts(const Place& place, const Style& style) {
    if (!place.file.empty()) {
        const std::string file(style.full_names ? place.file : base_name(place.file));
        return place.line == 0 ? file : fmt::format("{}:{}", file, place.line);
    }
    // A library's version takes room that the function's name needs.
    const std::string_view object = base_name(place.object);
    const std::size_t version = object.find(".so.");
    return object.empty() ? ""
                          : fmt::format("in {}", version == std::string_view::npos
                                                     ? object
                                                     : object.substr(0, version + 3));
}

/// The function's own name says more than its namespaces, which go first.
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

}  // namespace

std::string describe_place(const Place& place, const Style& style, std::size_t width) {
    std::string name =
        style.safe(style.full_names ? place.function : analysis::short_name(place.function));
    if (name.empty()) {
        name = place.address == 0 ? "???" : address_of(place);
    }
    width = style.full_names ? SIZE_MAX / 2 : width;
    std::string where = style.safe(whereabouts(place, style));
    if (where.empty() || width < 16) {
        return clip_name(name, width);
    }
    where = clip_middle(where, width - 3 - std::min(columns_of(name), width / 2));
    return fmt::format("{} ({})", clip_name(name, width - 3 - columns_of(where)), where);
}

std::string describe_stack(std::string_view label, const analysis::CallStack& stack,
                           const Style& style, std::size_t most_callers) {
    const std::size_t indent = columns_of(label);
    const std::size_t room = std::max(style.width, indent + 16) - indent;
    std::string out = fmt::format(
        "{}{}\n", label, style.paint(Tone::heading, describe_place(stack.site(), style, room)));
    const auto add_line = [&](std::string_view word, const Place& place) {
        out += fmt::format("{:{}}{} {}\n", "", indent + 2, style.paint(Tone::faint, word),
                           describe_place(place, style, room - word.size() - 3));
    };
    if (stack.origin > 0) {
        add_line("via", stack.places[stack.origin - 1]);
    }
    const std::vector<std::size_t> callers = analysis::telling_callers(stack);
    for (const std::size_t level :
         std::span(callers).first(std::min(callers.size(), most_callers))) {
        add_line("from", stack.places[level]);
    }
    if (callers.size() > most_callers && most_callers > 0) {
        const auto hidden = static_cast<std::int64_t>(callers.size() - most_callers);
        out += fmt::format("{:{}}{}\n", "", indent + 2,
                           style.paint(Tone::faint, "... " + format_count(hidden, "more caller")));
    }
    return out;
}

std::string describe_process(const profile::Process& process, std::string_view path) {
    const std::string_view program = base_name(process.program);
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

void write_stack(JsonWriter& json, const analysis::CallStack& stack) {
    json.begin_array();
    for (const Place& place : stack.places) {
        write_place_fields(json.begin_object(), place);
        json.text_or_null("object", place.object).text_or_null("address", address_of(place)).end();
    }
    json.end();
}

}  // namespace heapscope::report
