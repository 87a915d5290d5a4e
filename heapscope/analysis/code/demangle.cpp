#include "heapscope/analysis/code/demangle.h"

#include <fmt/format.h>

#include <cstdlib>
#include <memory>

#include "config.h"
#include "heapscope/analysis/code/names.h"
#include "heapscope/base/short_name.h"
#include "heapscope/base/text.h"

#ifdef HAVE_LIBIBERTY
// Without this, the header declares `basename` in conflict with the C library.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

namespace heapscope::analysis {
namespace {

/// Rust's older mangling is C++'s with escapes and a hash, so a C++ demangler turns it into
/// `Vec$LT$T$GT$::push::h0123456789abcdef`. This mangles such a name again, for Rust's demangler.
std::string with_rust_mangling(std::string_view name) {
    constexpr std::size_t hash_length = std::string_view("::h0123456789abcdef").size();
    if (name.size() <= hash_length || !name.substr(name.size() - hash_length).starts_with("::h")) {
        return std::string(name);
    }
    std::string mangled = "_ZN";
    while (!name.empty()) {
        const std::string_view part = first_chars(name, name.find("::"));
        mangled += fmt::format("{}{}", part.size(), part);
        name = without_first(name, part.size() + 2);
    }
    return mangled + 'E';
}

/// Empty if the symbol is not Rust's.
std::string rust_name([[maybe_unused]] const std::string& symbol) {
#ifdef HAVE_LIBIBERTY
    // Older versions of libiberty recurse without a limit, so longer symbols stay as they are.
    constexpr std::size_t longest_symbol = 4096;
    if (symbol.size() <= longest_symbol) {
        const std::unique_ptr<char, decltype(&std::free)> name(rust_demangle(symbol.c_str(), 0),
                                                               std::free);
        return name ? name.get() : "";
    }
#endif
    return "";
}

}  // namespace

std::string demangled(std::string_view symbol) {
    if (const TextBuffer name = fortran_name(symbol); !name.empty()) {
        return std::string(name.view());
    }
    const std::string name = rust_name(with_rust_mangling(symbol));
    return name.empty() ? std::string(symbol) : name;
}

std::string variable_name(std::string_view symbol) {
    symbol = without_version(without_clone_suffix(symbol));
    if (const std::size_t last = symbol.find_last_not_of("0123456789");
        last != std::string_view::npos && last > 0 && last + 1 < symbol.size() &&
        symbol[last] == '.') {
        symbol = first_chars(symbol, last);
    }
    std::string name;
    while (true) {
        const std::size_t tag = symbol.find("[abi:");
        const std::size_t end = symbol.find(']', tag);
        if (end == std::string_view::npos) {
            break;
        }
        name += first_chars(symbol, tag);
        symbol.remove_prefix(end + 1);
    }
    return demangled(name.append(symbol));
}

}  // namespace heapscope::analysis
