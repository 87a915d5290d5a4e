// Redirects the calls of a function in objects that the loader has already linked.
#pragma once

#include "heapscope/native/hooks/dynamic_object.h"

namespace heapscope::native {

struct Rebinding {
    std::string_view name;
    std::uintptr_t from;
    std::uintptr_t to;

    Rebinding reversed() const { return {name, to, from}; }
};

// These return false if the system forbids a write.

/// Changes the object's definitions. That reaches `dlsym`, the calls that are bound on first use,
/// and the objects that are loaded later.
bool rebind_definitions(const DynamicObject& object, std::span<const Rebinding> rebindings);

/// Changes the object's references that are bound already.
bool rebind_references(const DynamicObject& object, std::span<const Rebinding> rebindings);

/// Changes each word of the object's data that holds one of the addresses, whatever its name. Of a
/// huge array, only the beginning is searched.
bool rebind_variables(const DynamicObject& object, std::span<const Rebinding> rebindings);

}  // namespace heapscope::native
