#pragma once

#include <string>

#include "heapscope/native/symbols/elf_file.h"
#include "heapscope/native/symbols/range_index.h"

namespace heapscope::native {

/// An object's functions, under the names that Valgrind gives them.
class SymbolTable {
public:
    using Symbol = RangeIndex<const char*>::Entry;

    /// The files must outlive the table.
    explicit SymbolTable(const ElfFiles& files);

    /// All symbols, including aliases, sorted by address.
    std::span<const Symbol> all() const { return functions_.entries(); }
    /// Returns the preferred symbol of the function at the address, or null if there is none.
    const Symbol* symbol_at(std::uintptr_t address) const;
    /// Demangled; empty if it is unknown.
    std::string function_at(std::uintptr_t address) const;
    /// Without its hash. Empty if the function is not Rust's, or in a build without libiberty.
    std::string rust_name_at(std::uintptr_t address) const;

private:
    RangeIndex<const char*> functions_;
};

/// As Rust without its hash, or else as C++. Any other symbol stays as it is.
std::string demangled_as_any(const char* symbol);

}  // namespace heapscope::native
