#include "heapscope/inspect/holders/path_graph.h"

namespace heapscope::inspect {
namespace {

/// Beyond this many edges, only a new group gets one. A heap in which any site points to any other
/// would otherwise need an edge for each block.
constexpr std::size_t most_edges = 1 << 18;

std::uint64_t hash_of(std::uint32_t owner, const BlockKind& kind) {
    return mix_hash(mix_hash(0, std::uint64_t{owner} << 32 | kind.origin),
                    std::uint64_t{index_of(kind.class_name)} << 32 | kind.size_class);
}

}  // namespace

GroupNumber PathGraph::add_root(RootNumber root) {
    groups_.push_back({root});
    return groups_.count() - 1;
}

GroupNumber PathGraph::group_of(RootNumber root, const BlockKind& kind) {
    const std::uint64_t hash = hash_of(root, kind);
    if (const auto known = group_index_.find(hash, [&](GroupNumber number) {
            return groups_[number].root == root && groups_[number].kind == kind;
        })) {
        return *known;
    }
    group_index_.insert(hash, groups_.count());
    groups_.push_back({root, kind});
    return groups_.count() - 1;
}

EdgeNumber PathGraph::edge_to(GroupNumber from, const BlockKind& kind) {
    const auto matches = [&](EdgeNumber number) {
        return edges_[number].from == from && groups_[edges_[number].to].kind == kind;
    };
    if (last_edge_ != no_edge && matches(last_edge_)) {
        return last_edge_;
    }
    const std::uint64_t hash = hash_of(from, kind);
    if (const auto known = edge_index_.find(hash, matches)) {
        return *known;
    }
    const GroupNumber to = group_of(groups_[from].root, kind);
    EdgeNumber& last = groups_[to].last_edge;
    if (last == no_edge || edges_.size() < most_edges) {
        edge_index_.insert(hash, edges_.count());
        edges_.push_back({from, to, std::exchange(last, edges_.count())});
    }
    return last;
}

GroupNumber PathGraph::add_block(GroupNumber from, const Arrival& block) {
    const EdgeNumber number = edge_to(from, block.kind);
    Edge& edge = edges_[number];
    ++edge.blocks;
    edge.interior_blocks += block.is_interior ? 1 : 0;
    if (block.is_branch && last_edge_ != no_edge) {
        ++edge.branches;
        edge.sibling = edges_[last_edge_].to;
    }
    last_edge_ = number;
    groups_[edge.to].bytes += block.bytes;
    ++groups_[edge.to].blocks;
    return edge.to;
}

}  // namespace heapscope::inspect
