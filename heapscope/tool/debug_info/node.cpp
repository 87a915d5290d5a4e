#include "heapscope/tool/debug_info/node.h"

#include "heapscope/tool/debug_info/location_lists.h"

namespace heapscope::tool::debug_info {

using dwarf::At;

Node::Node(Tree& tree, EntryPosition at) : tree_(&tree), unit_(at.unit), position_(at.position) {
    if (unit_ != nullptr && position_ < unit_->end) {
        Cursor cursor(unit_->file->info, position_);
        abbreviation_ = unit_->file->abbreviations.read_code(cursor, unit_->abbreviations());
        attributes_ = cursor.position();
    }
}

Node Node::child() const {
    if (!abbreviation_.has_children) {
        return {};
    }
    Cursor cursor = attributes();
    unit_->file->abbreviations.skip_entry(cursor, abbreviation_, unit_->encoding);
    return node_at(cursor.position());
}

Node Node::sibling() const {
    if (const Node next = reference(At::sibling); next.unit_ == unit_) {
        return next.position_ > position_ ? next : Node();
    }
    const Abbreviations& abbreviations = unit_->file->abbreviations;
    const Abbreviations::Table table = unit_->abbreviations();
    Cursor cursor = attributes();
    abbreviations.skip_entry(cursor, abbreviation_, unit_->encoding);
    for (int depth = abbreviation_.has_children ? 1 : 0; depth > 0;) {
        const Abbreviation inner = abbreviations.read_code(cursor, table);
        abbreviations.skip_entry(cursor, inner, unit_->encoding);
        depth += (inner.has_children ? 1 : 0) - (inner.tag == Tag::null ? 1 : 0);
    }
    return node_at(cursor.position());
}

Node Node::next_unit() const {
    const std::span<const Unit> units = unit_->file->units();
    const Unit* next = unit_ != &units.back() ? unit_ + 1 : units.data();
    return {*tree_, {next, next->first_entry}};
}

Value Node::value_of(At attribute) const {
    Cursor cursor = attributes();
    return unit_->file->abbreviations.read_attribute(cursor, abbreviation_, unit_->encoding,
                                                     attribute);
}

std::optional<std::uint64_t> Node::constant(At attribute) const {
    const Value value = value_of(attribute);
    return value.kind == Value::Kind::constant ? std::optional(value.number) : std::nullopt;
}

Node Node::reference(At attribute) const {
    return {*tree_, unit_->follow(value_of(attribute))};
}

bool Node::covers(std::uint64_t address) const {
    Vector<Range> ranges;
    read_ranges(*unit_, unit_->entry_at(position_), ranges);
    return std::ranges::any_of(ranges, [&](Range range) { return range.contains(address); });
}

dwarf::Expression Node::location(At attribute, std::uint64_t address) const {
    Cursor cursor = attributes();
    const Value value = unit_->file->abbreviations.read_attribute(cursor, abbreviation_,
                                                                  unit_->encoding, attribute);
    if (value.kind == Value::Kind::block) {
        const std::uint64_t end = cursor.position();
        cursor.seek(value.number);
        return dwarf::read_expression(cursor, end, unit_->encoding.offset_bytes);
    }
    std::uint64_t list = value.number;
    if (value.kind == Value::Kind::list_index) {
        // A split file's two tables of lists have headers of one size.
        const std::uint64_t base =
            root().constant(At::loclists_base).value_or(unit_->range_lists_base);
        const unsigned bytes = unit_->encoding.offset_bytes;
        list = base + Cursor(tree_->location_lists, base + value.number * bytes).fixed(bytes);
    } else if (value.kind != Value::Kind::constant) {
        return {};
    }
    return find_location(*unit_, tree_->skeleton != nullptr, {tree_->location_lists, list},
                         address);
}

TextBuffer Node::declaring_file() const {
    const std::optional<std::uint64_t> number = constant(At::decl_file);
    const Unit* unit = tree_->skeleton != nullptr ? tree_->skeleton : unit_;
    if (!number || !unit->line_table) {
        return {};
    }
    if (std::exchange(tree_->unit_of_lines, unit) != unit) {
        tree_->lines.emplace(*unit, tree_->map);
    }
    return tree_->lines->path(*number);
}

}  // namespace heapscope::tool::debug_info
