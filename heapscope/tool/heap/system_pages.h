// Memory from the system for the program's heap. The tool and the unit tests each define these.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heapscope::tool {

/// Where the heap begins if it can. Valgrind would put it so low that everyday numbers look like
/// pointers into it. The kernel has its own heap around here, so programs keep their fixed mappings
/// away, and neither half of such an address is a common number.
inline constexpr auto preferred_heap_address =
    static_cast<std::uintptr_t>(sizeof(void*) == 8 ? 0x55a7'9000'0000 : 0);

/// Zeroed memory, or 0.
std::uintptr_t map_pages(std::size_t bytes);
/// False if the memory has to stay mapped.
bool unmap_pages(std::uintptr_t address, std::size_t bytes);
/// Gives the memory back but keeps its addresses. True if it now reads as zeros.
bool purge_pages(std::uintptr_t address, std::size_t bytes);

}  // namespace heapscope::tool
