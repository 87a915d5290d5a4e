#pragma once

#include "heapscope/format/holders.h"
#include "heapscope/inspect/holders/path_graph.h"

namespace heapscope::inspect {

/// One step of a path: a group, or several that lead to each other, as a list's or a tree's do.
struct Step {
    /// The group with the most blocks.
    GroupNumber leader = 0;
    /// The edge by which most blocks are reached from another step. A root's step has none.
    EdgeNumber entry = no_edge;
    format::LinkShape shape = format::LinkShape::none;
    std::int64_t blocks = 0;
};

struct FoldedPaths {
    Vector<Step> steps;
    /// By group.
    Vector<std::uint32_t> step_of;
};

FoldedPaths fold_paths(const PathGraph& graph);

}  // namespace heapscope::inspect
