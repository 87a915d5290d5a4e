#include "heapscope/report/inspections/holder.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "heapscope/analysis/code/names.h"
#include "heapscope/base/text.h"
#include "heapscope/report/growth/resident.h"
#include "heapscope/report/stacks.h"

namespace heapscope::report {
namespace {

using analysis::Holder;
using analysis::PathStep;
using analysis::Place;
using analysis::Root;
using profile::index_of;
using profile::LinkShape;
using profile::RootKind;

constexpr std::size_t most_name_columns = 70;
/// From this many blocks on, interior pointers cannot be stray integers. Some programs always point
/// past a header, as Redis does with its strings.
constexpr std::int64_t many_interior_blocks = 100;

constexpr std::array kind_names{"global",  "thread-local", "stack", "register",
                                "mapping", "lost",         "cycle"};
constexpr std::array others_names{"other globals", "other thread-local variables",
                                  "other places on stacks", "other registers", "other mappings"};
constexpr std::array shape_names{"", "list", "tree"};

bool is_known(const Place& place) {
    return !place.function.empty() || !place.file.empty() || place.address != 0;
}

bool is_stray_word(const Root& root) {
    return root.is_in_frame() && root.name.empty() && !root.is_others;
}

/// `the main thread`, `thread 4712 (worker)` or `8 threads`; empty if it is unknown.
std::string thread_of(const Root& root) {
    if (root.is_main_thread || root.threads.empty()) {
        return root.is_main_thread ? "the main thread" : "";
    }
    return (root.threads.size() == 1 ? fmt::format("thread {}", *root.threads.begin())
                                     : fmt::format("{} threads", root.threads.size())) +
           (root.thread_name.empty() ? "" : " (" + root.thread_name + ")");
}

std::string after(std::string_view words, const std::string& text) {
    return text.empty() ? "" : std::string(words) + text;
}

/// For a global or thread-local root that has no symbol.
std::string whose_data(const Root& root) {
    const std::string object(analysis::short_object_name(root.place.object));
    if (root.kind == RootKind::global) {
        return "unnamed data" + after(" of ", object);
    }
    return object.empty() ? "the pthread record (pthread_setspecific values)"
                          : "unnamed thread-local data of " + object;
}

std::string stray_word(const Root& root) {
    return root.kind == RootKind::stack ? "a word on the stack" : "a register";
}

/// Returns the root's full name for JSON, which is empty if nothing holds the blocks.
std::string root_name(const Root& root) {
    if (root.is_unreachable() || root.is_others) {
        return root.is_unreachable() ? "" : others_names.at(index_of(root.kind));
    }
    if (root.is_preexisting) {
        return "memory from before the attach";
    }
    if (root.managed_heap != analysis::ManagedHeap::none) {
        return "objects " + describe_kind(profile::MemoryKind::mapping, root.managed_heap);
    }
    const Place& place = root.place;
    if (root.kind == RootKind::mapping) {
        const std::string line = place.line == 0 ? "" : fmt::format(":{}", place.line);
        return !is_known(place)     ? "an unrecorded mapping"
               : place.file.empty() ? name_of(place)
                                    : fmt::format("{} ({}{})", name_of(place), place.file, line);
    }
    if (root.is_in_frame()) {
        return (root.name.empty() ? stray_word(root) : root.name) + after(" in ", place.function) +
               after(", on ", thread_of(root));
    }
    return root.name.empty() ? whose_data(root) : root.name;
}

std::string quoted(const std::string& name, const Style& style) {
    return fmt::format(
        "`{}`", style.full_names
                    ? style.safe(name)
                    : clip_middle(style.safe(analysis::short_name(name)), most_name_columns));
}

std::string describe_line(const Place& place, const Style& style) {
    if (is_known(place)) {
        return describe_place(place, style, most_name_columns);
    }
    return style.safe(analysis::short_object_name(place.object));
}

/// `T` for the block of `std::make_shared<T>`, whose own class would be shortened to a name that
/// says nothing. Empty for any other class.
std::string shared_class(std::string_view name) {
    if (!consume(name, "std::_Sp_counted_ptr_inplace<") &&
        !consume(name, "std::__1::__shared_ptr_emplace<")) {
        return "";
    }
    int depth = 0;
    const auto end = std::ranges::find_if(name, [&](char c) {
        depth += c == '<' || c == '(' ? 1 : c == '>' || c == ')' ? -1 : 0;
        return depth == 0 && c == ',';
    });
    std::string_view shared(name.begin(), end);
    constexpr std::string_view qualifier = " const";
    shared.remove_suffix(shared.ends_with(qualifier) ? qualifier.size() : 0);
    return std::string(shared);
}

/// "a `Modify`", "3 blocks" or "a list of 29 unrecorded blocks"
std::string describe_blocks(const PathStep& step, const Style& style) {
    const std::string shared = shared_class(step.class_name);
    const std::string origin = step.is_preexisting  ? "pre-attach "
                               : step.is_unrecorded ? "unrecorded "
                                                    : "";
    const std::string mark = origin + (shared.empty() ? "" : "shared ");
    const std::string name =
        step.class_name.empty() ? "" : quoted(shared.empty() ? step.class_name : shared, style);
    if (step.blocks == 1) {
        const std::string noun = mark + (name.empty() ? "block" : name);
        const char initial = noun[noun.starts_with('`') ? 1 : 0];
        return (std::string_view("AEIOUaeiou").find(initial) != std::string_view::npos ? "an "
                                                                                       : "a ") +
               noun;
    }
    const std::string blocks = fmt::format("{} {}{}", format_count(step.blocks), mark,
                                           name.empty() ? "blocks" : name + " objects");
    return step.shape == LinkShape::none
               ? blocks
               : fmt::format("a {} of {}", shape_names.at(index_of(step.shape)), blocks);
}

/// `object` is the previous step's object file, whose name is not repeated.
std::string describe_step(const PathStep& step, std::string_view object, const Style& style) {
    Place place = step.place;
    if ((place.object == object || !step.class_name.empty()) && !place.function.empty()) {
        place.object.clear();
    }
    // A class says what the blocks are, so the function that made them adds little.
    const std::string where = step.class_name.empty() || place.line == 0
                                  ? after(" from ", describe_line(place, style))
                                  : " (" + describe_whereabouts(place, style) + ")";
    return describe_blocks(step, style) + where;
}

/// Chooses about `most` steps to show, and returns them in path order. It prefers the two ends,
/// then steps with a class, then those nearest to an end.
std::vector<std::size_t> steps_to_show(const Holder& holder, std::size_t most) {
    const std::size_t count = holder.path.size();
    std::vector<std::size_t> steps(count);
    std::iota(steps.begin(), steps.end(), 0);
    std::ranges::stable_sort(steps, {}, [&](std::size_t i) {
        const std::size_t from_end = std::min(i, count - 1 - i);
        return std::tuple(from_end > 0, holder.path[i]->class_name.empty(), from_end);
    });
    // To say that one step is left out takes as much room as the step.
    steps.resize(count - 1 > most ? std::min(count, most) : count);
    std::ranges::sort(steps);
    return steps;
}

std::string describe_path(const Holder& holder, const Style& style, std::size_t most_steps) {
    std::vector<std::string> parts;
    std::size_t next = 0;
    std::string_view object = holder.root.place.object;
    for (const std::size_t i : steps_to_show(holder, most_steps)) {
        if (i > next) {
            parts.push_back(count_of(i - next, "more step"));
        }
        next = i + 1;
        const bool is_held = holder.ends_in_held_blocks && next == holder.path.size();
        parts.push_back(is_held ? describe_blocks(*holder.path[i], style)
                                : describe_step(*holder.path[i], object, style));
        object = holder.path[i]->place.object;
    }
    return after(", through ", fmt::format("{}", fmt::join(parts, ", then ")));
}

std::string describe_doubts(const Holder& holder) {
    std::vector<std::string> doubts;
    if (is_stray_word(holder.root)) {
        doubts.emplace_back("no known variable");
    }
    if (holder.root.is_preexisting) {
        doubts.emplace_back("that memory may be freed or lost");
    }
    // A variable may well point into its block, as Rust's `HashMap` does.
    if (holder.interior_blocks.value_or(many_interior_blocks) < many_interior_blocks &&
        holder.root.name.empty() && !holder.root.is_unreachable() && !holder.root.is_preexisting) {
        doubts.emplace_back("an interior pointer");
    }
    return doubts.empty() ? "" : fmt::format("; weak evidence: {}", format_list(doubts, "and"));
}

/// The position after the next comma or semicolon that a space follows, or else the end.
std::size_t end_of_clause(std::string_view text, std::size_t from) {
    for (std::size_t i = from; i + 1 < text.size(); ++i) {
        if ((text[i] == ',' || text[i] == ';') && text[i + 1] == ' ') {
            return i + 1;
        }
    }
    return text.size();
}

void write_step(JsonWriter& json, const PathStep& step) {
    write_place_fields(json.begin_object(), step.place);
    json.text_or_null("object", step.place.object)
        .text_or_null("class", step.class_name)
        .text_or_null("shape", shape_names.at(index_of(step.shape)))
        .field("blocks", step.blocks)
        .field("interior", step.is_interior)
        .field("unrecorded", step.is_unrecorded)
        .field("preexisting", step.is_preexisting)
        .end();
}

}  // namespace

std::string describe_root(const Root& root, const Style& style) {
    if (root.is_unreachable()) {
        return root.kind == RootKind::lost ? "nothing (lost)" : "nothing but a cycle (lost)";
    }
    if (root.is_others || root.managed_heap != analysis::ManagedHeap::none) {
        return root_name(root);
    }
    if (root.kind == RootKind::mapping) {
        return is_known(root.place) ? "a mapping from " + describe_line(root.place, style)
                                    : root_name(root);
    }
    const std::string thread = style.safe(thread_of(root));
    if (root.is_in_frame()) {
        return (root.name.empty() ? stray_word(root) : "the local " + quoted(root.name, style)) +
               after(" in ", describe_line(root.place, style)) +
               after(", on ", root.is_main_thread ? "" : thread);
    }
    const std::string variable = root.name.empty()
                                     ? style.safe(whose_data(root))
                                     : fmt::format("the {} {}", kind_names.at(index_of(root.kind)),
                                                   quoted(root.name, style));
    return variable + after(", on ", root.kind == RootKind::global ? "" : thread);
}

std::string describe_holder(const Holder& holder, const Style& style, std::size_t most_steps) {
    return describe_root(holder.root, style) + describe_path(holder, style, most_steps) +
           describe_doubts(holder);
}

std::string wrap_clauses(std::string_view label, std::string_view text, std::size_t width) {
    const std::string indent(columns_of(label) + 2, ' ');
    std::string out;
    std::string_view start = label;
    do {
        // The line takes one clause, and as many more as fit.
        std::size_t end = end_of_clause(text, 0);
        while (end < text.size() &&
               columns_of(start) + columns_of(text.substr(0, end_of_clause(text, end))) <= width) {
            end = end_of_clause(text, end);
        }
        out += wrap(start, text.substr(0, end), width);
        text.remove_prefix(std::min(end + 1, text.size()));
        start = indent;
    } while (!text.empty());
    return out;
}

void write_root_fields(JsonWriter& json, const Root& root) {
    json.field("kind", root.is_preexisting ? "preexisting" : kind_names.at(index_of(root.kind)))
        .text_or_null("root", root_name(root))
        .field("others", root.is_others)
        .text_or_null("variable", root.name);
    write_place_fields(json, root.place);
    json.text_or_null("object", root.place.object)
        .field("thread",
               root.threads.size() == 1 ? std::optional(*root.threads.begin()) : std::nullopt)
        .text_or_null("thread_name", root.thread_name)
        .field("main_thread", root.is_main_thread);
}

void write_holder(JsonWriter& json, const Holder& holder) {
    write_root_fields(json.begin_object(), holder.root);
    json.field("bytes", holder.bytes)
        .field("blocks", holder.blocks)
        .field("gained_bytes", holder.gained_bytes)
        .text_or_null("class", holder.class_name)
        .field("interior", holder.interior_blocks.has_value())
        .key("path")
        .begin_array();
    for (const auto& step : holder.path) {
        write_step(json, *step);
    }
    json.end().end();
}

}  // namespace heapscope::report
