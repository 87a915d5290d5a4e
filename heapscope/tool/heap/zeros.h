#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace heapscope::tool {

inline bool is_zero(const void* memory, std::size_t bytes) {
    using Word [[gnu::may_alias, gnu::aligned(1)]] = std::uint64_t;
    constexpr std::size_t stride = 4 * sizeof(Word);
    const auto* next = static_cast<const unsigned char*>(memory);
    for (; bytes >= stride; next += stride, bytes -= stride) {
        const Word* words = reinterpret_cast<const Word*>(next);
        if ((words[0] | words[1] | words[2] | words[3]) != 0) {
            return false;
        }
    }
    return std::all_of(next, next + bytes, [](unsigned char byte) { return byte == 0; });
}

}  // namespace heapscope::tool
