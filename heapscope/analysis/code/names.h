#pragma once

#include <string>
#include <string_view>

namespace heapscope::analysis {

/// A C++ name without its return type, template arguments, parameters, ABI tags and inline
/// namespaces: `void std::vector<int>::push_back(int&&)` gives `std::vector::push_back`. A name
/// that cannot be C++ loses only its symbol version and clone suffix.
std::string short_name(std::string_view function);

/// The short name without its classes and namespaces, as Valgrind gives it for inlined code.
std::string bare_name(std::string_view function);

/// `fopen@@GLIBC_2.2.5` gives `fopen`.
std::string_view without_version(std::string_view symbol);

/// `function` without the marks of a compiler's copies, which differ from build to build:
/// `f.part.0` and `f(int) [clone .cold]` give `f` and `f(int)`.
std::string_view without_clone_suffix(std::string_view function);

/// Without the numbers that compilers give to lambdas and outlined regions: `f._omp_fn.`.
std::string without_serial_numbers(std::string_view function);

/// An object's file name without its version: `/lib/libz.so.1.2` gives `libz.so`.
std::string_view short_object_name(std::string_view object);

}  // namespace heapscope::analysis
