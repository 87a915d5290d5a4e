// The formats that hold the stacks of one moment, or the difference between two.
#pragma once

#include "heapscope/analysis/ranking.h"
#include "heapscope/report/text.h"

namespace heapscope::report::exports {

struct StackView {
    const analysis::StackTable& table;
    analysis::RankingQuery query;
    bool is_difference = false;
    /// A Massif file has no other counter.
    bool only_bytes = false;
    /// What was profiled, and when. Not yet printable.
    std::string title;
    profile::MemoryKind kind = profile::MemoryKind::heap;

    /// The places that `top` counts, innermost first. Never empty.
    std::span<const analysis::PlaceId> places_of(analysis::StackId id) const {
        const analysis::Stack& stack = table.stack(id);
        return std::span(stack.places).subspan(query.first_level(stack));
    }
    /// The name of a place's function, which is never empty. Not yet printable.
    std::string function_of(const analysis::Place& place) const;
    /// The same with the file and the line, if they are known.
    std::string line_of(const analysis::Place& place) const;
};

}  // namespace heapscope::report::exports
