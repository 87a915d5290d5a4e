#pragma once

#include <cstddef>

namespace heapscope {

/// A function that calls no other may keep data in this many bytes below the stack pointer.
#if defined(__x86_64__)
inline constexpr std::size_t red_zone_bytes = 128;
#else
inline constexpr std::size_t red_zone_bytes = 0;
#endif

}  // namespace heapscope
