// What the arguments of the calls that map memory mean, for both hosts.
#pragma once

#include "heapscope/recorder/host.h"

namespace heapscope::recorder {

inline AddressRange mapped_pages(std::uintptr_t address, std::size_t bytes) {
    return AddressRange{address, address + bytes}.widened_to(host::page_bytes());
}

constexpr bool is_accessible(std::uintptr_t protection) {
    constexpr std::uintptr_t read_or_write = 3;
    return (protection & read_or_write) != 0;
}

/// `MREMAP_DONTUNMAP`, which older headers lack.
constexpr bool keeps_source(std::uintptr_t remap_flags) {
    return (remap_flags & 4) != 0;
}

}  // namespace heapscope::recorder
