// The local variables that are in scope at an address, from the tree of `.debug_info`.
//
// The tool reads that tree itself and native mode through libdw, so the walk takes its `Entry` as a
// parameter. An `Entry` is false if there is none, and has:
//
//     tag(), position(), child(), sibling(), root()   its place in its unit's tree
//     has(At), constant(At), reference(At)            its own attributes
//     covers(address), location(At, address)          its code, and an `Expression` for there
//     name(), declaring_file()                        texts, with a `view()`
//     next_unit()                                     of a root; the first one follows the last
//     known_size(hash)                                an optional size that its file keeps
#pragma once

#include <algorithm>
#include <string_view>

#include "heapscope/base/hash_index.h"
#include "heapscope/dwarf/constants.h"
#include "heapscope/dwarf/expression.h"

namespace heapscope::dwarf {

/// The texts and the location are valid only during the visit.
struct Variable {
    std::string_view name;
    std::string_view file;
    std::uint32_t line = 0;
    /// How many inlined calls it lies within.
    unsigned depth = 0;
    bool is_parameter = false;
    bool is_artificial = false;
    /// The size of its type, or 0 if that is not known.
    std::uint64_t bytes = 0;
    std::span<const Operation> location;
};

class ScopeVisitor {
public:
    /// This is called before the other two.
    virtual void frame_base(std::span<const Operation> location) = 0;
    virtual void inlined_call(unsigned depth) = 0;
    /// The variables of a scope come before those of its inner scopes.
    virtual void variable(const Variable& variable) = 0;

protected:
    ~ScopeVisitor() = default;
};

/// References are followed at most this often, because damaged ones may form a cycle.
inline constexpr unsigned most_references = 16;

/// Compilers describe a class in full only in the units that hold its constructor or its virtual
/// table. This finds one of those by the class's name and namespaces.
template <typename Entry>
class DefinitionFinder {
public:
    /// 0 if there is no definition.
    std::uint64_t size_of(const Entry& declaration) {
        if (!read_path(declaration)) {
            return 0;
        }
        const Entry first = declaration.root();
        std::uint64_t key = 0;
        for (const std::uint64_t name : std::span(path_).first(depth_)) {
            key = mix_hash(key, name);
        }
        std::optional<std::uint64_t>& known = first.known_size(key);
        if (!known) {
            std::uint64_t bytes = 0;
            for (Entry unit = first.next_unit(); unit && bytes == 0 && entries_left_ > 0;
                 unit = unit.next_unit()) {
                bytes = size_within(unit, 0);
                entries_left_ -= std::min(entries_left_, 1U);
                if (unit.position() == first.position()) {
                    break;
                }
            }
            known = bytes;
        }
        return *known;
    }

private:
    /// Finds the names of the declaration's scopes. Returns false if a search would be useless, as
    /// for the standard library's classes, which are defined in another file.
    bool read_path(const Entry& declaration) {
        for (Entry entry = declaration.root().child(); entry && depth_ < path_.size();) {
            if (const Entry next = entry.sibling();
                next && next.position() <= declaration.position()) {
                entry = next;
                continue;
            }
            const auto name = entry.name();
            if (name.view().empty() || name.view() == "std") {
                return false;
            }
            path_[depth_++] = hash_of_text(name.view());
            if (entry.position() == declaration.position()) {
                return true;
            }
            entry = entry.child();
        }
        return false;
    }

    std::uint64_t size_within(const Entry& scope, std::size_t level) {
        for (Entry entry = scope.child(); entry && entries_left_ > 0; entry = entry.sibling()) {
            --entries_left_;
            const Tag tag = entry.tag();
            if ((tag != Tag::name_space && tag != Tag::class_type && tag != Tag::structure_type) ||
                hash_of_text(entry.name().view()) != path_[level]) {
                continue;
            }
            if (const std::uint64_t bytes = level + 1 < depth_
                                                ? size_within(entry, level + 1)
                                                : entry.constant(At::byte_size).value_or(0)) {
                return bytes;
            }
        }
        return 0;
    }

    std::array<std::uint64_t, 8> path_{};
    std::size_t depth_ = 0;
    /// This limits a search to about a second.
    unsigned entries_left_ = 1'000'000;
};

/// 0 if a bound is known only at run time.
template <typename Entry>
std::uint64_t element_count(const Entry& array) {
    // DWARF's numbers for Fortran 77, 90, 95, 2003, 2008 and 2018, whose arrays begin at 1.
    constexpr std::array<std::uint64_t, 6> fortran{0x07, 0x08, 0x0e, 0x22, 0x23, 0x2d};
    const bool is_fortran =
        std::ranges::count(fortran, array.root().constant(At::language).value_or(0)) != 0;
    std::uint64_t count = array.child() ? 1 : 0;
    for (Entry range = array.child(); range; range = range.sibling()) {
        const std::optional<std::uint64_t> upper = range.constant(At::upper_bound);
        const std::optional<std::uint64_t> lower = range.has(At::lower_bound)
                                                       ? range.constant(At::lower_bound)
                                                   : is_fortran ? 1
                                                                : 0;
        count *= range.constant(At::count).value_or(upper && lower ? *upper + 1 - *lower : 0);
    }
    return count;
}

/// 0 if it is not known. That includes a Fortran array's descriptor, which begins with its pointer.
template <typename Entry>
std::uint64_t size_of_type(Entry type) {
    std::uint64_t count = 1;
    for (unsigned left = most_references; type && left > 0; --left) {
        if (type.has(At::data_location)) {
            return 0;
        }
        if (const std::optional<std::uint64_t> bytes = type.constant(At::byte_size)) {
            return count * *bytes;
        }
        switch (type.tag()) {
            case Tag::pointer_type:
            case Tag::reference_type:
            case Tag::rvalue_reference_type:
                return count * sizeof(std::uintptr_t);
            case Tag::array_type:
                count *= element_count(type);
                [[fallthrough]];
            case Tag::type_alias:
            case Tag::const_type:
            case Tag::volatile_type:
            case Tag::restrict_type:
            case Tag::atomic_type:
                type = type.reference(At::type);
                break;
            case Tag::class_type:
            case Tag::structure_type:
                if (const Entry in_type_unit = type.reference(At::signature)) {
                    type = in_type_unit;
                    break;
                }
                return count * DefinitionFinder<Entry>().size_of(type);
            default:
                return 0;
        }
    }
    return 0;
}

/// Returns the entry that has the attribute. The variables of an inlined or cloned function have
/// only a location, and leave the rest to their abstract origins.
template <typename Entry>
Entry holder_of(At attribute, Entry entry) {
    for (unsigned left = most_references; left > 0 && !entry.has(attribute); --left) {
        const Entry origin = entry.reference(At::abstract_origin);
        if (!origin) {
            break;
        }
        entry = origin;
    }
    return entry;
}

template <typename Entry>
void visit_variable(const Entry& entry, std::uint64_t address, unsigned depth,
                    ScopeVisitor& visitor) {
    const Expression location = entry.location(At::location, address);
    if (location.operations().empty()) {
        return;
    }
    const auto number = [&](At attribute) {
        return holder_of(attribute, entry).constant(attribute).value_or(0);
    };
    visitor.variable({.name = holder_of(At::name, entry).name().view(),
                      .file = holder_of(At::decl_file, entry).declaring_file().view(),
                      .line = static_cast<std::uint32_t>(number(At::decl_line)),
                      .depth = depth,
                      .is_parameter = entry.tag() == Tag::formal_parameter,
                      .is_artificial = number(At::artificial) != 0,
                      .bytes = size_of_type(holder_of(At::type, entry).reference(At::type)),
                      .location = location.operations()});
}

/// `function` must cover the address, which is one in the object file, without the load bias.
template <typename Entry>
void visit_scopes(const Entry& function, std::uint64_t address, ScopeVisitor& visitor) {
    visitor.frame_base(function.location(At::frame_base, address).operations());
    unsigned depth = 0;
    for (Entry scope = function; scope;) {
        Entry inner;
        for (Entry entry = scope.child(); entry; entry = entry.sibling()) {
            const Tag tag = entry.tag();
            if (tag == Tag::variable || tag == Tag::formal_parameter) {
                visit_variable(entry, address, depth, visitor);
            } else if (!inner && (tag == Tag::lexical_block || tag == Tag::inlined_subroutine) &&
                       entry.covers(address)) {
                inner = entry;
            }
        }
        if (inner && inner.tag() == Tag::inlined_subroutine) {
            visitor.inlined_call(++depth);
        }
        scope = inner;
    }
}

}  // namespace heapscope::dwarf
