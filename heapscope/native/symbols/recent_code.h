#pragma once

#include "heapscope/native/symbols/loaded_code.h"

namespace heapscope::native {

/// A guess at the code that the process's threads have run lately: the addresses of code that lie
/// on their stacks, or were left below the stack pointers. No object may be unloaded meanwhile.
std::vector<std::uintptr_t> find_recent_code(CodeMap& code);

}  // namespace heapscope::native
