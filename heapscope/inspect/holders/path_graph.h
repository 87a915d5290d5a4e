// The paths from the roots, summed up while the blocks are marked. Blocks of one kind under one
// root are a *group*, and an *edge* counts the blocks of a group that were reached from another.
#pragma once

#include "heapscope/base/hash_index.h"
#include "heapscope/recorder/stacks/strings.h"

namespace heapscope::inspect {

using RootNumber = std::uint32_t;
using GroupNumber = std::uint32_t;
using EdgeNumber = std::uint32_t;
inline constexpr EdgeNumber no_edge = ~0U;

struct BlockKind {
    /// A position in `BlockIndex::origins`.
    std::uint32_t origin = 0;
    recorder::StringId class_name = recorder::StringId::empty;
    /// Tells apart the unrecorded blocks of one caller, which is often a mere wrapper of `malloc`.
    std::uint32_t size_class = 0;

    friend bool operator==(const BlockKind&, const BlockKind&) = default;
};

struct Group {
    RootNumber root = 0;
    BlockKind kind;
    /// The head of the list of edges that lead here. Only a root's own group, which has no blocks,
    /// has none.
    EdgeNumber last_edge = no_edge;
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
};

struct Edge {
    GroupNumber from = 0;
    GroupNumber to = 0;
    /// The next one to the same group.
    EdgeNumber earlier = no_edge;
    std::uint32_t blocks = 0;
    std::uint32_t interior_blocks = 0;
    /// How many of the blocks were not the first of their size that their parent pointed to, and
    /// the group of the last such sibling. This tells trees from lists.
    std::uint32_t branches = 0;
    GroupNumber sibling = 0;
};

class PathGraph {
public:
    struct Arrival {
        BlockKind kind;
        std::int64_t bytes = 0;
        bool is_interior = false;
        bool is_branch = false;
    };

    GroupNumber add_root(RootNumber root);
    /// Counts a block that was reached from a group, and returns the block's own group.
    GroupNumber add_block(GroupNumber from, const Arrival& block);

    std::span<const Group> groups() const { return groups_; }
    std::span<const Edge> edges() const { return edges_; }

private:
    GroupNumber group_of(RootNumber root, const BlockKind& kind);
    EdgeNumber edge_to(GroupNumber from, const BlockKind& kind);

    Vector<Group> groups_;
    HashIndex group_index_;
    Vector<Edge> edges_;
    HashIndex edge_index_;
    EdgeNumber last_edge_ = no_edge;
};

}  // namespace heapscope::inspect
