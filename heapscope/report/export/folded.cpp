#include "heapscope/report/export/folded.h"

#include <fmt/format.h>

#include <map>

namespace heapscope::report::exports {
namespace {

/// ASCII, because flamegraph.pl cuts labels by bytes and would leave half a character in its SVG.
std::string frame_name(std::string_view name) {
    const std::string text = printable(name, Charset::ascii);
    // A name that ends in a space and a number would be read as one more count.
    const std::size_t before_number = text.find_last_not_of("0123456789.");
    std::string out;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char c = text[i];
        const bool is_syntax = c == ';' || (c == ' ' && i == before_number) || (c == '#' && i == 0);
        out += is_syntax ? fmt::format("\\x{:02x}", static_cast<int>(c)) : std::string(1, c);
    }
    return out;
}

struct Counts {
    std::int64_t before = 0;
    std::int64_t after = 0;
};

}  // namespace

std::string to_folded(const StackView& view) {
    const bool by_line = view.query.grouping == analysis::Grouping::line;
    std::vector<std::string> names;
    for (const analysis::Place& place : view.table.places()) {
        names.push_back(frame_name(by_line ? view.line_of(place) : view.function_of(place)));
    }

    // The format has no title, so a root frame says what is not the heap.
    const std::string root =
        view.kind == profile::MemoryKind::heap ? "" : fmt::format("[{}]", name_of(view.kind));
    std::map<std::string, Counts> lines;
    for (const analysis::StackTable::Entry& entry : view.table.entries()) {
        const Counts counts{entry.before[view.query.metric], entry.counters[view.query.metric]};
        if (counts.before == 0 && counts.after == 0) {
            continue;
        }
        const auto places = view.places_of(entry.stack);
        std::string stack = root;
        for (auto place = places.rbegin(); place != places.rend(); ++place) {
            stack.append(stack.empty() ? "" : ";").append(names[profile::index_of(*place)]);
        }
        Counts& sum = lines[std::move(stack)];
        sum.before += counts.before;
        sum.after += counts.after;
    }

    std::string out;
    for (const auto& [stack, counts] : lines) {
        out += view.is_difference ? fmt::format("{} {} {}\n", stack, counts.before, counts.after)
                                  : fmt::format("{} {}\n", stack, counts.after);
    }
    return out;
}

}  // namespace heapscope::report::exports
