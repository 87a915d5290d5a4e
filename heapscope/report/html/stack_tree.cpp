#include "heapscope/report/html/stack_tree.h"

#include <set>

#include "heapscope/report/html/writing.h"

namespace heapscope::report::html {

using analysis::Place;
using analysis::PlaceId;
using analysis::Role;
using profile::index_of;

StackTree::StackTree(const analysis::CodeModel& code, std::span<const profile::SiteId> sites,
                     std::size_t most_whole)
    : code_(code), stack_by_site_(code.profile().sites.size()) {
    std::set<PlaceId> lines;
    for (const profile::SiteId site : sites) {
        const analysis::Stack& stack = code.stack_of(site);
        std::optional<std::uint32_t>& number = stack_by_site_[index_of(site)];
        if (stack.is_left_out) {
            number = add(std::array{id_of(StandIn::ignored)});
            continue;
        }
        // A line is in the page with all its sites or with none, so its figures are exact.
        const PlaceId line = stack.places[stack.origin];
        if (whole_ < most_whole || lines.size() < 2 * most_whole) {
            lines.insert(line);
        }
        if (whole_ < most_whole) {
            number = add(stack.places, stack.origin, stack.cause);
            ++whole_;
        } else if (lines.contains(line)) {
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
    const PlaceId gap = id_of(StandIn::callers);
    const std::array places{stack.places[stack.origin], gap, stack.places[stack.cause], gap};
    return stack.cause > stack.origin ? add(places, 0, 2) : add(std::span(places).first(2));
}

void StackTree::write_places(JsonWriter& json) const {
    analysis::Numbering<std::string> functions;
    analysis::Numbering<std::string> files;
    const std::vector<PlaceId>& ids = places_.keys();
    json.key("places").begin_object();
    std::vector<PlaceId> first_places;
    write_column(json, "function", ids, [&](PlaceId id) {
        const std::uint32_t function = functions(function_key(place(id), true));
        first_places.resize(functions.keys().size(), id);
        return function;
    });
    write_column(json, "file", ids, [&](PlaceId id) { return files(place(id).file); });
    write_column(json, "line", ids, [&](PlaceId id) { return place(id).line; });
    write_column(json, "isRuntime", ids,
                 [&](PlaceId id) { return int{place(id).role == Role::runtime}; });
    write_column(json.end(), "files", files.keys(), plain);
    json.key("functions").begin_array();
    for (const PlaceId id : first_places) {
        write_place(json, place(id));
    }
    json.end();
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
    json.field("mergedStack", merged_stack_).end();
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
