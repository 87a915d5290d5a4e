#pragma once

#include <array>

#include "heapscope/base/text.h"

namespace heapscope::dwarf {

/// Callers treat the C library specially, because nearly every stack passes through it, and
/// decompressing all its debug information takes longer than many programs run.
inline bool is_c_library(std::string_view path) {
    return std::ranges::any_of(
        std::array{"libc.so", "libc-2.", "libpthread", "ld-linux", "ld-2."},
        [&](const char* prefix) { return base_name(path).starts_with(prefix); });
}

}  // namespace heapscope::dwarf
