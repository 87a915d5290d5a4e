// Finds the code of one object that the triggers name.
#pragma once

#include "heapscope/native/triggers/object_code.h"
#include "heapscope/native/triggers/trampolines.h"

namespace heapscope::native {

struct NamedFunction {
    ObjectCode::Function function;
    /// In the order in which they fire.
    std::map<HookPlace, std::vector<ArmedTrigger*>> triggers;
    /// Why it cannot be patched, as a clause for a message. It is empty unless it has been refused.
    std::string_view refusal;
};

/// The key is a function's first address.
using NamedFunctions = std::map<std::uintptr_t, NamedFunction>;

NamedFunctions find_named_code(ObjectCode& object, std::string_view path,
                               std::span<ArmedTrigger* const> triggers);

}  // namespace heapscope::native
