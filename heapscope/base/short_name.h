#pragma once

#include "heapscope/base/text_buffer.h"

namespace heapscope {

bool is_name_char(char c);

/// A C++ function's name without its return type, template arguments, parameters, ABI tags and
/// inline namespaces. Empty if it cannot be C++.
TextBuffer short_cpp_name(std::string_view function);

}  // namespace heapscope
