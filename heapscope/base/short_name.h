#pragma once

#include "heapscope/base/text_buffer.h"

namespace heapscope {

bool is_name_char(char c);

/// Returns a C++ or Rust function's name without its return type, template arguments, parameters,
/// ABI tags and inline namespaces. The result is empty if the name is in neither language.
TextBuffer short_cpp_name(std::string_view function);

/// `model::scaled` for the symbol of a Fortran module's procedure, such as `__model_MOD_scaled`.
/// Empty for any other.
TextBuffer fortran_name(std::string_view symbol);

}  // namespace heapscope
