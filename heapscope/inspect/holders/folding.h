#pragma once

#include "heapscope/format/holders.h"
#include "heapscope/inspect/holders/path_graph.h"

namespace heapscope::inspect {

/// One step of a path. It is a single group, or several that point to each other, as those of a
/// list or a tree do.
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
    /// The index of each group's step.
    Vector<std::uint32_t> step_of;
};

FoldedPaths fold_paths(const PathGraph& graph);

}  // namespace heapscope::inspect
