#pragma once

#include <cstdint>

namespace heapscope {

/// On arm64, code that is built with pointer authentication signs the return addresses that it
/// saves. The signature takes the bits above the address, and programs lie below 2^48.
constexpr std::uintptr_t without_signature(std::uintptr_t return_address) {
#if defined(__aarch64__)
    return return_address & ((std::uintptr_t{1} << 48) - 1);
#else
    return return_address;
#endif
}

}  // namespace heapscope
