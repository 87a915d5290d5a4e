#include "heapscope/native/symbols/symbol_table.h"

#include "config.h"

#include <cxxabi.h>

#include <cstdlib>
#include <string_view>
#include <tuple>

#include "heapscope/base/text.h"

#if defined(HAVE_NATIVE_RUST_NAMES)
// Otherwise the header declares a `basename` that clashes with the C library's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

namespace heapscope::native {
namespace {

/// Ranks the aliases of a function: MPI's `PMPI_` name first, then the shortest, then a versioned
/// one.
auto rank_of(std::string_view name) {
    const std::size_t version = name.find('@');
    return std::tuple(!name.starts_with("PMPI_"), std::min(version, name.size()),
                      version == std::string_view::npos, name);
}

std::string demangled(const char* name) {
    char* readable = std::string_view(name).starts_with("_Z")
                         ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr)
                         : nullptr;
    std::string result = readable != nullptr ? readable : name;
    std::free(readable);
    return result;
}

std::string demangled_as_rust([[maybe_unused]] std::string_view symbol) {
    std::string result;
#if defined(HAVE_NATIVE_RUST_NAMES)
    // Older versions of the demangler refuse a symbol with this ending.
    const std::string plain(first_chars(symbol, symbol.rfind(".llvm.")));
    if (char* readable = rust_demangle(plain.c_str(), DMGL_NO_OPTS)) {
        result = readable;
        std::free(readable);
    }
#endif
    return result;
}

}  // namespace

std::string demangled_as_any(const char* symbol) {
    const std::string rust_name = demangled_as_rust(symbol);
    return rust_name.empty() ? demangled(symbol) : rust_name;
}

SymbolTable::SymbolTable(const ElfFiles& files) {
    for (Elf* elf : {files.object, files.debug}) {
        for_each_function(elf, [&](const char* name, const GElf_Sym& symbol) {
            functions_.add(symbol.st_value, symbol.st_value + symbol.st_size, name);
        });
    }
    functions_.sort();
}

const SymbolTable::Symbol* SymbolTable::symbol_at(std::uintptr_t address) const {
    return functions_.find(
        address, [](const char* one, const char* other) { return rank_of(one) < rank_of(other); });
}

std::string SymbolTable::rust_name_at(std::uintptr_t address) const {
    const Symbol* symbol = symbol_at(address);
    return symbol != nullptr ? demangled_as_rust(symbol->value) : "";
}

std::string SymbolTable::function_at(std::uintptr_t address) const {
    if (const Symbol* symbol = symbol_at(address)) {
        return demangled(symbol->value);
    }
    // A coroutine's first function returns to the first byte of `__start_context`, so the address
    // before that belongs to no function. glibc spells the name differently on arm64.
    const auto* next = functions_.find(address + 1);
    const std::string_view name = next != nullptr ? next->value : "";
    return name == "__start_context" || name == "__startcontext" ? "__start_context" : "";
}

}  // namespace heapscope::native
