#pragma once

#include <link.h>

#include <span>

#include "heapscope/base/address_range.h"

namespace heapscope::native {

/// From the first to the last byte of a loaded object, its static variables included.
inline AddressRange extent_of(const dl_phdr_info& object) {
    AddressRange extent{UINTPTR_MAX, 0};
    for (const ElfW(Phdr) & segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
        if (segment.p_type == PT_LOAD) {
            const std::uintptr_t begin = object.dlpi_addr + segment.p_vaddr;
            extent = {std::min(extent.begin, begin), std::max(extent.end, begin + segment.p_memsz)};
        }
    }
    return extent;
}

/// The most that a segment takes from each thread's stack, where the C library keeps thread-local
/// variables. Both their block and the top of the stack are rounded to the segment's alignment.
inline std::size_t thread_local_bytes_of(const ElfW(Phdr) & segment) {
    return segment.p_type == PT_TLS ? segment.p_memsz + 2 * segment.p_align : 0;
}

}  // namespace heapscope::native
