#include "heapscope/report/html/stack_tree.h"

#include <set>

#include "heapscope/analysis/runtime_code.h"
#include "heapscope/report/html/writing.h"

namespace heapscope::report::html {

using analysis::Place;
using profile::index_of;

Places::Places(const profile::Profile& profile, const std::vector<std::string>& alloc_fns)
    : stacks_(analysis::Attribution(profile, alloc_fns)), lines_(profile.sites.size()) {
    intern({.function = "(callers left out)"});
    intern({.function = "(small sites)"});
}

std::size_t Places::stack_of(profile::SiteId site, std::vector<std::uint32_t>& stack) {
    return stacks_.stack_of(site, stack, [&](Place place) { return intern(std::move(place)); });
}

std::uint32_t Places::line_of(profile::SiteId site) {
    std::optional<std::uint32_t>& line = lines_[index_of(site)];
    if (!line) {
        std::vector<std::uint32_t> stack;
        const std::size_t origin = stack_of(site, stack);
        line = stack[origin];
    }
    return *line;
}

std::uint32_t Places::intern(Place place) {
    const std::uint32_t number =
        numbers_(label_of(place) + '\0' + place.file + '\0' + std::to_string(place.line));
    if (number == places_.size()) {
        places_.push_back(std::move(place));
    }
    return number;
}

StackTree::StackTree(Places& places, std::span<const profile::SiteId> sites, std::size_t most_whole)
    : all_places_(places) {
    std::set<std::uint32_t> lines;
    std::vector<std::uint32_t> stack;
    for (const profile::SiteId site : sites) {
        const std::uint32_t line = places.line_of(site);
        // A line is in the page with all its sites or with none, so its figures are exact.
        if (whole_ < most_whole || lines.size() < 2 * most_whole) {
            lines.insert(line);
        }
        stack_by_site_.resize(std::max(stack_by_site_.size(), index_of(site) + 1));
        std::optional<std::uint32_t>& number = stack_by_site_[index_of(site)];
        if (whole_ < most_whole) {
            const std::size_t origin = places.stack_of(site, stack);
            number = add(stack, origin);
            ++whole_;
        } else if (lines.contains(line)) {
            number = add({line, Places::hidden_callers}, 0);
            ++by_line_;
        } else {
            number = merged_stack_ = add({Places::hidden_sites}, 0);
            ++merged_;
        }
    }
}

std::uint32_t StackTree::add(const std::vector<std::uint32_t>& stack, std::size_t origin) {
    std::uint32_t caller = 0;
    for (auto place = stack.rbegin(); place != stack.rend(); ++place) {
        caller = nodes_({caller, places_(*place)}) + 1;
    }
    return stacks_({caller - 1, static_cast<std::uint32_t>(origin)});
}

void StackTree::write_places(JsonWriter& json) const {
    Numbering<std::string> functions;
    Numbering<std::string> files;
    const auto& numbers = places_.keys();
    json.key("places").begin_object();
    std::vector<std::uint32_t> first_places;
    write_column(json, "function", numbers, [&](std::uint32_t place) {
        const std::uint32_t function = functions(label_of(all_places_[place]));
        first_places.resize(functions.keys().size(), place);
        return function;
    });
    write_column(json, "file", numbers,
                 [&](std::uint32_t place) { return files(all_places_[place].file); });
    write_column(json, "line", numbers,
                 [&](std::uint32_t place) { return all_places_[place].line; });
    write_column(json.end(), "files", files.keys(), plain);
    json.key("functions").begin_array();
    for (const std::uint32_t place : first_places) {
        write_place(json, all_places_[place]);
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
    write_column(json, "node", stacks_.keys(), [](Pair stack) { return stack.first; });
    write_column(json, "origin", stacks_.keys(), [](Pair stack) { return stack.second; });
    json.end().key("sites").begin_object();
    json.field("whole", whole_).field("byLine", by_line_).field("merged", merged_);
    json.field("mergedStack", merged_stack_).end();
}

std::vector<SourceLine> StackTree::source_lines(std::size_t most) const {
    std::vector<SourceLine> lines;
    for (const std::uint32_t number : places_.keys()) {
        const Place& place = all_places_[number];
        if (lines.size() < most && place.line != 0 && !analysis::is_runtime_code(place)) {
            lines.push_back({place.file, place.line});
        }
    }
    return lines;
}

}  // namespace heapscope::report::html
