#pragma once

#include <string_view>

#include "heapscope/analysis/code/place.h"

namespace heapscope::analysis {

/// Whether the place belongs to a language runtime or a system header. `function` is its short
/// name.
///
/// It tests the object, the function and the file, because any of them may be missing. Valgrind
/// names inlined functions without their namespace, and a Massif file gives either the object or a
/// file name without its folder.
bool is_runtime_code(const Place& place, std::string_view function);

}  // namespace heapscope::analysis
