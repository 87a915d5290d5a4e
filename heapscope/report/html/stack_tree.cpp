#include "heapscope/report/html/stack_tree.h"

#include "heapscope/analysis/code/names.h"
#include "heapscope/report/html/writing.h"

namespace heapscope::report::html {

using analysis::Place;
using analysis::PlaceId;
using analysis::Role;
using profile::index_of;

StackTree::StackTree(const analysis::CodeModel& code, std::span<const profile::SiteId> sites,
                     std::size_t most_whole, std::set<std::string> kept_causes)
    : code_(code), stack_by_site_(code.profile().sites.size()) {
    std::vector<std::string> line_keys(code.places().size());
    for (const profile::SiteId site : sites) {
        const analysis::Stack& stack = code.stack_of(site);
        std::optional<std::uint32_t>& number = stack_by_site_[index_of(site)];
        if (stack.is_left_out) {
            number = ignored_stack_ = add(std::array{id_of(StandIn::ignored)});
            continue;
        }
        std::string& cause = line_keys[index_of(stack.cause_place())];
        if (cause.empty()) {
            cause = line_key(place(stack.cause_place()));
        }
        if (whole_ < most_whole || kept_causes.size() < 2 * most_whole) {
            kept_causes.insert(cause);
        }
        if (whole_ < most_whole) {
            number = add(stack.places, stack.origin, stack.cause);
            ++whole_;
        } else if (kept_causes.contains(cause)) {
            number = add_without_callers(stack);
            ++by_line_;
        } else {
            number = merged_stack_ = add(std::array{id_of(StandIn::sites)});
            ++merged_;
        }
    }
}

PlaceId StackTree::id_of(StandIn stand_in) const {
    return static_cast<PlaceId>(code_.places().size() + index_of(stand_in));
}

const Place& StackTree::place(PlaceId id) const {
    static const std::array<Place, 3> stand_ins{
        {{"(callers left out)"}, {"(small sites)"}, {"(ignored)"}}};
    const std::size_t count = code_.places().size();
    return index_of(id) < count ? code_.place(id) : stand_ins[index_of(id) - count];
}

std::uint32_t StackTree::add(std::span<const PlaceId> stack, std::uint32_t origin,
                             std::uint32_t cause) {
    std::uint32_t caller = 0;
    for (auto place = stack.rbegin(); place != stack.rend(); ++place) {
        caller = nodes_({caller, places_(*place)}) + 1;
    }
    return stacks_({caller - 1, origin, cause});
}

std::uint32_t StackTree::add_without_callers(const analysis::Stack& stack) {
    std::vector<PlaceId> places;
    std::uint32_t cause = 0;
    for (std::size_t level = stack.origin; level < stack.places.size(); ++level) {
        cause = level == stack.cause ? static_cast<std::uint32_t>(places.size()) : cause;
        if (level == stack.origin || level == stack.cause) {
            places.push_back(stack.places[level]);
        } else if (places.back() != id_of(StandIn::callers)) {
            places.push_back(id_of(StandIn::callers));
        }
    }
    return add(places, 0, cause);
}

/// A place's `function` is its row in `top`, and its `lineId` is its row in `top --by cause`.
void StackTree::write_places(JsonWriter& json) const {
    analysis::Numbering<std::string> functions;
    analysis::Numbering<std::string> lines;
    analysis::Numbering<std::string> texts;
    std::vector<std::string> names;
    const auto column = [&](std::string_view name, auto get) {
        write_column(json, name, places_.keys(), [&](PlaceId id) { return get(place(id)); });
    };
    json.key("places").begin_object();
    column("function", [&](const Place& one) {
        const auto [number, is_new] = functions.add(function_key(one, true));
        if (is_new) {
            names.push_back(short_name_of(one));
        }
        return number;
    });
    column("lineId", [&](const Place& one) { return lines(line_key(one)); });
    column("full", [&](const Place& one) { return texts(one.function); });
    column("file", [&](const Place& one) { return texts(one.file); });
    column("library", [&](const Place& one) {
        return texts(std::string(analysis::short_object_name(one.object)));
    });
    column("line", [](const Place& one) { return one.line; });
    column("isRuntime", [](const Place& one) { return int{one.role == Role::runtime}; });
    write_column(json.end(), "texts", texts.keys(), plain);
    write_column(json, "functions", names, plain);
}

void StackTree::write_fields(JsonWriter& json) const {
    write_places(json);
    // Most nodes follow their caller directly, so the distance compresses far better.
    std::uint32_t position = 0;
    json.key("nodes").begin_object();
    write_column(json, "distanceToCaller", nodes_.keys(),
                 [&](Pair node) { return ++position - node.first; });
    write_column(json, "place", nodes_.keys(), [](Pair node) { return node.second; });
    json.end().key("stacks").begin_object();
    write_column(json, "node", stacks_.keys(), [](const auto& stack) { return stack[0]; });
    write_column(json, "origin", stacks_.keys(), [](const auto& stack) { return stack[1]; });
    write_column(json, "cause", stacks_.keys(), [](const auto& stack) { return stack[2]; });
    json.end().key("sites").begin_object();
    json.field("whole", whole_).field("byLine", by_line_).field("merged", merged_);
    json.field("mergedStack", merged_stack_).field("ignoredStack", ignored_stack_).end();
}

std::vector<SourceLine> StackTree::source_lines(std::size_t most) const {
    std::vector<SourceLine> lines;
    for (const PlaceId id : places_.keys()) {
        if (lines.size() < most && place(id).line != 0 && place(id).role != Role::runtime) {
            lines.push_back({place(id).file, place(id).line});
        }
    }
    return lines;
}

}  // namespace heapscope::report::html
