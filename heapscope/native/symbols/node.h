// libdw's tree of `.debug_info`, as `dwarf/variables.h` wants it.
#pragma once

#include <elfutils/libdw.h>

#include <map>
#include <string>

#include "heapscope/dwarf/variables.h"

namespace heapscope::native {

using KnownSizes = std::map<std::uint64_t, std::optional<std::uint64_t>>;

class Node {
public:
    struct Text {
        std::string text;

        std::string_view view() const { return text; }
    };

    Node() = default;
    Node(Dwarf_Die die, KnownSizes& known_sizes) : die_(die), known_sizes_(&known_sizes) {}

    explicit operator bool() const { return die_.addr != nullptr; }
    dwarf::Tag tag() const { return static_cast<dwarf::Tag>(dwarf_tag(&die_)); }
    std::uintptr_t position() const { return reinterpret_cast<std::uintptr_t>(die_.addr); }

    Node child() const;
    Node sibling() const;
    Node root() const;
    Node next_unit() const;

    bool has(dwarf::At attribute) const { return dwarf_hasattr(&die_, index_of(attribute)) != 0; }
    std::optional<std::uint64_t> constant(dwarf::At attribute) const;
    Node reference(dwarf::At attribute) const;
    bool covers(std::uint64_t address) const;
    dwarf::Expression location(dwarf::At attribute, std::uint64_t address) const;
    Text name() const;
    Text declaring_file() const;
    std::optional<std::uint64_t>& known_size(std::uint64_t key) const {
        return (*known_sizes_)[key];
    }

private:
    Node node_if(bool exists, const Dwarf_Die& die) const {
        return exists ? Node(die, *known_sizes_) : Node();
    }

    /// libdw keeps what it has looked up in it.
    mutable Dwarf_Die die_{};
    KnownSizes* known_sizes_ = nullptr;
};

}  // namespace heapscope::native
