#include "heapscope/native/symbols/node.h"

#include <dwarf.h>

#include "heapscope/native/symbols/debug_info.h"

namespace heapscope::native {

using dwarf::At;

Node Node::child() const {
    Dwarf_Die child{};
    return node_if(dwarf_child(&die_, &child) == 0, child);
}

Node Node::sibling() const {
    Dwarf_Die sibling{};
    return node_if(dwarf_siblingof(&die_, &sibling) == 0, sibling);
}

Node Node::root() const {
    Dwarf_Die root{};
    return node_if(dwarf_diecu(&die_, &root, nullptr, nullptr) != nullptr, root);
}

Node Node::next_unit() const {
    Dwarf_Die root{};
    const auto read_unit_after = [&](Dwarf_CU* unit) {
        return dwarf_get_units(dwarf_cu_getdwarf(die_.cu), unit, &unit, nullptr, nullptr, &root,
                               nullptr) == 0;
    };
    return node_if(read_unit_after(die_.cu) || read_unit_after(nullptr), root);
}

std::optional<std::uint64_t> Node::constant(At attribute) const {
    Dwarf_Attribute room;
    Dwarf_Attribute* value = dwarf_attr(&die_, index_of(attribute), &room);
    if (bool flag = false; dwarf_formflag(value, &flag) == 0) {
        return flag ? 1 : 0;
    }
    Dwarf_Word number = 0;
    return dwarf_formudata(value, &number) == 0 ? std::optional(number) : std::nullopt;
}

Node Node::reference(At attribute) const {
    Dwarf_Attribute room;
    Dwarf_Die target{};
    return node_if(
        dwarf_formref_die(dwarf_attr(&die_, index_of(attribute), &room), &target) != nullptr,
        target);
}

bool Node::covers(std::uint64_t address) const {
    return native::covers(die_, address);
}

dwarf::Expression Node::location(At attribute, std::uint64_t address) const {
    Dwarf_Attribute room;
    Dwarf_Op* operations = nullptr;
    std::size_t count = 0;
    dwarf::Expression expression;
    if (dwarf_getlocation_addr(dwarf_attr(&die_, index_of(attribute), &room), address, &operations,
                               &count, 1) == 1) {
        for (const Dwarf_Op& operation : std::span(operations, count)) {
            expression.add({dwarf::Op{operation.atom}, operation.number, operation.number2});
        }
    }
    return expression;
}

Node::Text Node::name() const {
    Dwarf_Attribute room;
    const char* name = dwarf_formstring(dwarf_attr(&die_, DW_AT_name, &room));
    return {name != nullptr ? name : ""};
}

Node::Text Node::declaring_file() const {
    const std::optional<std::uint64_t> number = constant(At::decl_file);
    Dwarf_Die unit = root().die_;
    return {number ? place_of(unit, *number, 0).file : ""};
}

}  // namespace heapscope::native
