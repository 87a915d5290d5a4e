#include "heapscope/native/symbols/executable.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "heapscope/native/symbols/elf_file.h"

namespace heapscope::native {
namespace {

using namespace std::string_view_literals;

bool contains(std::string_view bytes, std::string_view part) {
    return memmem(bytes.data(), bytes.size(), part.data(), part.size()) != nullptr;
}

std::string_view bytes_of(Elf* elf, std::string_view name) {
    for (const Section& section : sections_of(elf)) {
        const Elf_Data* data =
            section.name == name ? elf_getdata(section.handle, nullptr) : nullptr;
        if (data != nullptr && data->d_buf != nullptr) {
            return {static_cast<const char*>(data->d_buf), data->d_size};
        }
    }
    return {};
}

/// Looks at the machine code, since a stripped file keeps no other trace of a macro.
bool makes_requests(std::string_view code) {
    // Each of `moves` puts a request's number into the register of the first argument.
#if defined(__aarch64__)
    constexpr std::string_view valgrinds_marker = "\x8c\x0d\xcc\x93\x8c\x35\xcc\x93";
    constexpr std::array moves{"\x60\x0a\xa9\xd2"sv, "\x60\x0a\xa9\xf2"sv};
#else
    constexpr std::string_view valgrinds_marker = "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d";
    constexpr std::array moves{"\xbf\x00\x00SH"sv, "\xbf\x01\x00SH"sv, "\xbf\x02\x00SH"sv,
                               "\xbf\x03\x00SH"sv};
#endif
    return contains(code, valgrinds_marker) &&
           std::ranges::any_of(moves, [&](std::string_view move) { return contains(code, move); });
}

}  // namespace

bool has_lost_requests(Elf* executable) {
    const std::string_view imports = bytes_of(executable, ".dynstr");
    return contains(bytes_of(executable, ".comment"), "mold ") &&
           !contains(imports, "heapscope_native_request") && !contains(imports, "__strsep_g") &&
           makes_requests(bytes_of(executable, ".text"));
}

std::string_view find_linked_allocator(Elf* executable) {
    // For each, a function that neither inlining nor the removal of unused code takes away.
    constexpr std::array<std::pair<std::string_view, std::string_view>, 5> signatures{{
        {"_mi_malloc_generic", "mimalloc"},
        {"mi_heap_malloc", "mimalloc"},
        {"scalable_malloc", "TBB's allocator"},
        {"je_malloc", "jemalloc"},
        {"_rjem_malloc", "jemalloc"},
    }};
    std::string_view found;
    bool is_python = false;
    for_each_function(executable, [&](const char* text, const GElf_Sym& /*symbol*/) {
        const std::string_view name = text;
        is_python = is_python || name == "Py_Initialize";
        for (const auto& [function, allocator] : signatures) {
            found = name == function ? allocator : found;
        }
    });
    // Python 3.13 and later hold a copy of mimalloc, which they do not use by default.
    return is_python ? "" : found;
}

}  // namespace heapscope::native
