// The sizes that allocation functions derive from their arguments. A size that overflows becomes
// one that no allocation can have.
#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>

namespace heapscope {

// These are static so that the preloaded libraries do not export them to the program.

static inline std::size_t product(std::size_t count, std::size_t each) {
    std::size_t bytes = 0;
    return __builtin_mul_overflow(count, each, &bytes) ? SIZE_MAX : bytes;
}

static inline std::size_t page_size() {
    return static_cast<std::size_t>(getpagesize());
}

static inline std::size_t whole_pages(std::size_t bytes) {
    return product(bytes / page_size() + (bytes % page_size() != 0 ? 1 : 0), page_size());
}

}  // namespace heapscope
