#pragma once

#include <string>
#include <string_view>

namespace heapscope::analysis {

/// Returns a function's source name, given its name in a profile or a Massif file. In those files,
/// C++ names are already demangled, Rust names may be partly so, and Fortran names are not.
std::string demangled(std::string_view symbol);

/// The same for a variable or a class. It also drops what compilers and linkers add: a symbol's
/// version, ABI tags, and the number of a static local, as in `cache.0`.
std::string variable_name(std::string_view symbol);

}  // namespace heapscope::analysis
