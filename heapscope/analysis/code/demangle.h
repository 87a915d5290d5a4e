#pragma once

#include <string>
#include <string_view>

namespace heapscope::analysis {

/// The name that a function's author gave it, from the name in a profile or a Massif file. Those
/// have C++ names demangled already, Rust's to any degree, and Fortran's not at all.
std::string demangled(std::string_view symbol);

/// The same for a variable or a class. It also drops what compilers and linkers add: a symbol's
/// version, ABI tags, and the number of a static local, as in `cache.0`.
std::string variable_name(std::string_view symbol);

}  // namespace heapscope::analysis
