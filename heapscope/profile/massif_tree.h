#pragma once

#include <unordered_map>

#include "heapscope/profile/profile.h"

namespace heapscope::profile {

/// Turns the nodes of Massif's trees into a profile's frames, stacks and sites. A site is a node
/// that holds bytes which none of its children account for.
class MassifTree {
public:
    explicit MassifTree(Profile& profile) : profile_(profile) {}

    /// Whether a node's line has no children and visibly reaches the end of its label.
    static bool is_whole_leaf(std::string_view line);

    /// Takes the nodes in the file's order. Returns what is wrong with this one, or null.
    const char* add_node(std::int64_t children, std::int64_t bytes, std::string_view label);
    bool is_whole() const { return open_.empty(); }

    /// Returns how the tree that has just been completed differs from the previous one.
    std::vector<SiteChange> take_changes();

private:
    /// A path from the root, the same in every tree.
    struct Path {
        FrameId frame{};
        /// The neighbours in the previous tree, which the next tree is likely to repeat. 0 means
        /// none.
        std::uint32_t first_child = 0;
        std::uint32_t next_sibling = 0;
        std::optional<SiteId> site;
        std::optional<SiteId> merged_site;
    };

    struct OpenNode {
        std::uint32_t path;
        std::int64_t children_left;
        std::int64_t bytes_left;
        std::uint32_t last_child = 0;
    };

    FrameId frame_of(std::string_view label);
    StringId string_of(std::string_view text);
    std::uint32_t path_of(std::uint32_t parent, FrameId frame);
    std::uint32_t next_child(OpenNode& parent, std::string_view label);
    /// Charges the innermost open node.
    void charge(std::int64_t bytes, bool below_threshold);

    Profile& profile_;
    std::deque<std::string> labels_;  ///< by frame
    std::unordered_map<std::string_view, FrameId> frames_;
    std::unordered_map<std::string_view, StringId> strings_;
    std::unordered_map<std::uint64_t, std::uint32_t> path_ids_;
    std::vector<Path> paths_{Path{}};
    std::vector<OpenNode> open_;
    std::vector<std::int64_t> bytes_;  ///< by site, in this tree
    std::vector<SiteId> charged_;
    std::vector<SiteId> charged_before_;
};

}  // namespace heapscope::profile
