#pragma once

#include <string_view>

#include "heapscope/analysis/code/place.h"

namespace heapscope::analysis {

/// Whether the place belongs to a language runtime or a system header, and not to the program.
/// `function` is its short name. No one sign is always there: Valgrind names inlined functions
/// without their namespace, and Massif files have neither folders nor, beside a file name, the
/// object.
bool is_runtime_code(const Place& place, std::string_view function);

}  // namespace heapscope::analysis
