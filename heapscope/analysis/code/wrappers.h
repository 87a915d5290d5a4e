#pragma once

#include <string_view>

namespace heapscope::analysis {

/// Whether a function's short name is that of a general allocator or of its wrapper, such as
/// `xmalloc`, `g_realloc_n` or `PetscMallocA`. Such a function is never the line to change.
bool is_wrapper_name(std::string_view name);

}  // namespace heapscope::analysis
