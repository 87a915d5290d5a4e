// Random access to the tree of `.debug_info`. `Node` is the `Entry` that `dwarf/variables.h`
// describes.
#pragma once

#include "heapscope/dwarf/variables.h"
#include "heapscope/tool/debug_info/line_table.h"

namespace heapscope::tool::debug_info {

using KnownSizes = WordMap<std::optional<std::uint64_t>>;

/// What the nodes of one walk share.
struct Tree {
    SourceMap& map;
    KnownSizes& known_sizes;
    /// `.debug_loc` or `.debug_loclists`, as the function's unit needs.
    Section location_lists;
    /// Null unless the function's unit is split.
    const Unit* skeleton = nullptr;
    /// The line table that was used last.
    std::optional<LineTable> lines = std::nullopt;
    const Unit* unit_of_lines = nullptr;
};

class Node {
public:
    Node() = default;
    Node(Tree& tree, EntryPosition at);

    explicit operator bool() const { return abbreviation_.tag != Tag::null; }
    Tag tag() const { return abbreviation_.tag; }
    std::uint64_t position() const { return position_; }

    Node child() const;
    Node sibling() const;
    Node root() const { return node_at(unit_->first_entry); }
    Node next_unit() const;

    bool has(dwarf::At attribute) const { return static_cast<bool>(value_of(attribute)); }
    std::optional<std::uint64_t> constant(dwarf::At attribute) const;
    Node reference(dwarf::At attribute) const;
    bool covers(std::uint64_t address) const;
    dwarf::Expression location(dwarf::At attribute, std::uint64_t address) const;
    TextBuffer name() const { return unit_->text(value_of(dwarf::At::name), unit_->file->info); }
    TextBuffer declaring_file() const;
    std::optional<std::uint64_t>& known_size(std::uint64_t key) const {
        return tree_->known_sizes[key];
    }

private:
    Node node_at(std::uint64_t position) const { return {*tree_, {unit_, position}}; }
    Cursor attributes() const { return {unit_->file->info, attributes_}; }
    Value value_of(dwarf::At attribute) const;

    Tree* tree_ = nullptr;
    const Unit* unit_ = nullptr;
    std::uint64_t position_ = 0;
    std::uint64_t attributes_ = 0;
    Abbreviation abbreviation_;
};

}  // namespace heapscope::tool::debug_info
