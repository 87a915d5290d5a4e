#pragma once

#include <gelf.h>

#include <initializer_list>
#include <string>

#include "heapscope/native/symbols/range_index.h"

namespace heapscope::native {

/// An object's functions, under the names that Valgrind gives them.
class SymbolTable {
public:
    /// The files must outlive the table. Null ones are skipped.
    SymbolTable(std::initializer_list<Elf*> files);

    /// Demangled; empty if it is unknown.
    std::string function_at(std::uintptr_t address) const;
    /// Without its hash. Empty if the function is not Rust's, or in a build without libiberty.
    std::string rust_name_at(std::uintptr_t address) const;

private:
    /// Null if it is unknown.
    const char* symbol_at(std::uintptr_t address) const;

    RangeIndex<const char*> functions_;
};

/// As Rust without its hash, or else as C++. Any other symbol stays as it is.
std::string demangled_as_any(const char* symbol);

}  // namespace heapscope::native
