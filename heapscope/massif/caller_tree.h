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

/// Stacks merged from the innermost frame outwards. A node is a run of neighbours in one array of
/// running sums, and is split when it is first visited. So one shape serves many snapshots, each of
/// which costs a pass over the stacks and a subtraction for each node that it shows.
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

    /// Stacks that are not named are absent, which is not the same as holding nothing.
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
    /// `present` and `bytes` include those of all earlier entries. Entry 0 is no stack.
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
