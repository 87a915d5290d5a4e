#pragma once

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include "heapscope/native/symbols/loaded_code.h"

namespace heapscope::native {

void start_unwinder();

/// The return addresses of a live context, from `first` outwards; at most `most`.
std::vector<std::uintptr_t> unwind_context(unw_context_t& context, CodeMap& code,
                                           std::uintptr_t first, std::size_t most);

void forget_unwinding_rules();

}  // namespace heapscope::native
