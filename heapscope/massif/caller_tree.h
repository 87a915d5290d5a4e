#pragma once

#include "heapscope/base/vector.h"

namespace heapscope::massif {

/// Stacks, numbered from 0.
class StackList {
public:
    virtual std::uint32_t stack_count() const = 0;
    /// The frame at `depth`, counted from the innermost, or `no_frame` past the stack's end.
    virtual std::uint32_t frame(std::uint32_t stack, std::size_t depth) const = 0;

    static constexpr std::uint32_t no_frame = ~0U;

protected:
    ~StackList() = default;
};

struct WeighedStack {
    std::uint32_t stack;
    std::uint64_t bytes;
};

/// A tree of stacks, merged from the innermost frame outwards. The stacks lie in one array of
/// prefix sums, and a node is a range of that array, which is partitioned when the node is first
/// visited. So one tree serves many snapshots. Each costs one pass over the stacks, and one
/// subtraction for each node that it shows.
class CallerTree {
public:
    struct Branch {
        std::uint32_t node;
        std::uint32_t frame;
        std::uint64_t bytes;
    };

    static constexpr std::uint32_t root = 0;

    /// The list may not change after the first `weigh`.
    explicit CallerTree(const StackList& stacks) : stacks_(stacks) {}

    /// Sets the bytes of each stack for one snapshot. A stack that is not listed is left out of the
    /// tree, while one that is listed with 0 bytes is shown.
    void weigh(std::span<const WeighedStack> present);

    /// Calls `visit(Branch)` for each caller that is present. `depth` is 0 for the root.
    template <typename Visit>
    void for_each_caller(std::uint32_t parent, std::size_t depth, Visit visit) {
        if (nodes_[parent].first_caller == root) {
            split(parent, depth);
        }
        for (std::uint32_t at = 0; at < nodes_[parent].caller_count; ++at) {
            const std::uint32_t number = nodes_[parent].first_caller + at;
            const Node& node = nodes_[number];
            const Entry& before = entries_[node.begin - 1];
            const Entry& last = entries_[node.end - 1];
            if (last.present != before.present) {
                visit(Branch{number, node.frame, last.bytes - before.bytes});
            }
        }
    }

private:
    /// `present` and `bytes` are prefix sums. Entry 0 is a sentinel that stands for no stack.
    struct Entry {
        std::uint32_t stack = 0;
        std::uint32_t present = 0;
        std::uint64_t bytes = 0;
    };

    struct Node {
        std::uint32_t frame = StackList::no_frame;
        std::uint32_t begin = 0;
        std::uint32_t end = 0;
        std::uint32_t first_caller = root;
        std::uint32_t caller_count = 0;
    };

    void create_root();
    void split(std::uint32_t parent, std::size_t depth);
    void accumulate(std::uint32_t begin, std::uint32_t end);
    void undo_accumulate(std::uint32_t begin, std::uint32_t end);

    const StackList& stacks_;
    Vector<Entry> entries_;
    Vector<std::uint32_t> entry_of_stack_;
    Vector<Node> nodes_;
    // Scratch space of `split`.
    Vector<std::uint32_t> group_of_frame_;
    Vector<std::uint32_t> group_of_entry_;
    Vector<Node> groups_;
};

}  // namespace heapscope::massif
