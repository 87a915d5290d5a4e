#include "heapscope/inspect/holders/folding.h"

namespace heapscope::inspect {
namespace {

constexpr std::uint32_t unset = ~0U;

/// Finds the strongly connected components by Tarjan's algorithm, with an explicit stack. It walks
/// the edges backwards, which gives the same components.
FoldedPaths find_components(const PathGraph& graph) {
    struct Call {
        GroupNumber group;
        EdgeNumber next_edge;
        std::uint32_t lowest;
    };
    FoldedPaths paths;
    paths.step_of.grow_to(graph.groups().size(), unset);
    // Each group's position in `open`, from when it was first visited.
    Vector<std::uint32_t> position;
    position.grow_to(graph.groups().size(), unset);
    Vector<GroupNumber> open;
    Vector<Call> calls;
    const auto enter = [&](GroupNumber group) {
        position[group] = open.count();
        calls.push_back({group, graph.groups()[group].last_edge, open.count()});
        open.push_back(group);
    };
    const auto leave = [&] {
        const Call call = calls.back();
        calls.shrink_to(calls.size() - 1);
        if (call.lowest < position[call.group]) {
            calls.back().lowest = std::min(calls.back().lowest, call.lowest);
            return;
        }
        for (const GroupNumber member : open.slice(call.lowest, open.size() - call.lowest)) {
            paths.step_of[member] = paths.steps.count();
        }
        open.shrink_to(call.lowest);
        paths.steps.push_back({.leader = call.group});
    };
    for (GroupNumber first = 0; first < graph.groups().size(); ++first) {
        if (position[first] == unset) {
            enter(first);
        }
        while (!calls.empty()) {
            Call& call = calls.back();
            if (call.next_edge == no_edge) {
                leave();
                continue;
            }
            const Edge& edge = graph.edges()[call.next_edge];
            call.next_edge = edge.earlier;
            if (position[edge.from] == unset) {
                enter(edge.from);
            } else if (paths.step_of[edge.from] == unset) {
                call.lowest = std::min(call.lowest, position[edge.from]);
            }
        }
    }
    return paths;
}

}  // namespace

FoldedPaths fold_paths(const PathGraph& graph) {
    FoldedPaths paths = find_components(graph);
    const std::span<const Group> groups = graph.groups();
    for (GroupNumber number = 0; number < groups.size(); ++number) {
        Step& step = paths.steps[paths.step_of[number]];
        step.blocks += groups[number].blocks;
        step.leader = groups[number].blocks > groups[step.leader].blocks ? number : step.leader;
    }

    // A list that is entered in its middle branches once, so a tree has more branches than entries.
    Vector<std::int64_t> surplus_branches;
    surplus_branches.grow_to(paths.steps.size());
    const std::span<const Edge> edges = graph.edges();
    for (EdgeNumber number = 0; number < edges.size(); ++number) {
        const Edge& edge = edges[number];
        const std::uint32_t to = paths.step_of[edge.to];
        Step& step = paths.steps[to];
        if (paths.step_of[edge.from] == to) {
            step.shape = format::LinkShape::list;
            surplus_branches[to] += paths.step_of[edge.sibling] == to ? edge.branches : 0;
        } else {
            surplus_branches[to] -= edge.blocks;
            if (step.entry == no_edge || edge.blocks > edges[step.entry].blocks) {
                step.entry = number;
            }
        }
    }
    for (std::size_t step = 0; step < paths.steps.size(); ++step) {
        if (surplus_branches[step] > 0) {
            paths.steps[step].shape = format::LinkShape::tree;
        }
    }
    return paths;
}

}  // namespace heapscope::inspect
