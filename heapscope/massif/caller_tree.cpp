#include "heapscope/massif/caller_tree.h"

namespace heapscope::massif {

void CallerTree::weigh(std::span<const WeighedStack> present) {
    if (nodes_.empty()) {
        create_root();
    }
    for (Entry& entry : entries_) {
        entry = {entry.stack};
    }
    for (const WeighedStack& stack : present) {
        Entry& entry = entries_[entry_of_stack_[stack.stack]];
        entry.present = 1;
        entry.bytes += stack.bytes;
    }
    accumulate(1, entries_.count());
}

void CallerTree::create_root() {
    const std::uint32_t count = stacks_.stack_count();
    entries_.grow_to(count + 1);
    entry_of_stack_.grow_to(count);
    for (std::uint32_t stack = 0; stack < count; ++stack) {
        entry_of_stack_[stack] = stack + 1;
        entries_[stack + 1].stack = stack;
    }
    nodes_.push_back({.begin = 1, .end = count + 1});
}

/// Groups the node's entries by their frame at `depth`, in place and in linear time.
void CallerTree::split(std::uint32_t parent, std::size_t depth) {
    const std::uint32_t begin = nodes_[parent].begin;
    const std::uint32_t end = nodes_[parent].end;
    // This is a counting sort. Group 0 takes the stacks that have no frame at this depth, and each
    // group's `end` holds its count at first.
    groups_.clear();
    groups_.push_back({});
    group_of_entry_.clear();
    for (std::uint32_t at = begin; at < end; ++at) {
        std::uint32_t group = 0;
        if (const auto frame = stacks_.frame(entries_[at].stack, depth);
            frame != StackList::no_frame) {
            group_of_frame_.grow_to(frame + 1);
            if (group_of_frame_[frame] == 0) {
                group_of_frame_[frame] = groups_.count();
                groups_.push_back({frame});
            }
            group = group_of_frame_[frame];
        }
        ++groups_[group_of_entry_.push_back(group)].end;
    }

    nodes_[parent].first_caller = nodes_.count();
    nodes_[parent].caller_count = groups_.count() - 1;
    for (std::uint32_t next = begin; Node & group : groups_) {
        group.begin = next;
        next = group.end += next;
        if (group.frame != StackList::no_frame) {
            group_of_frame_[group.frame] = 0;
            nodes_.push_back(group);
        }
    }

    undo_accumulate(begin, end);
    // Swap each entry into its group. A group's `begin` advances past the entries that are in
    // place.
    for (const Node& group : groups_) {
        while (group.begin < group.end) {
            const std::uint32_t from = group.begin;
            const std::uint32_t to = groups_[group_of_entry_[from - begin]].begin++;
            std::swap(entries_[from], entries_[to]);
            std::swap(group_of_entry_[from - begin], group_of_entry_[to - begin]);
            entry_of_stack_[entries_[to].stack] = to;
        }
    }
    accumulate(begin, end);
}

void CallerTree::accumulate(std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t at = begin; at < end; ++at) {
        entries_[at].present += entries_[at - 1].present;
        entries_[at].bytes += entries_[at - 1].bytes;
    }
}

void CallerTree::undo_accumulate(std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t at = end; at-- > begin;) {
        entries_[at].present -= entries_[at - 1].present;
        entries_[at].bytes -= entries_[at - 1].bytes;
    }
}

}  // namespace heapscope::massif
