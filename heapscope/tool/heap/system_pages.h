// Memory from the system for the program's heap. The tool and the unit tests each define these.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heapscope::tool {

/// Zeroed memory, or 0.
std::uintptr_t map_pages(std::size_t bytes);
/// False if the memory has to stay mapped.
bool unmap_pages(std::uintptr_t address, std::size_t bytes);
/// Gives the memory back but keeps its addresses. True if it now reads as zeros.
bool purge_pages(std::uintptr_t address, std::size_t bytes);

}  // namespace heapscope::tool
