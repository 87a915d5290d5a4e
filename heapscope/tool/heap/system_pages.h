// Memory from the system for the program's heap. The tool and the unit tests each define these.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heapscope::tool {

/// 4, 16 or 64 KiB. All addresses and sizes below are multiples of it.
std::size_t system_page_bytes();
/// Returns the address of new, zeroed memory, or 0 on failure.
std::uintptr_t map_pages(std::size_t bytes);
/// Returns false if the memory has to stay mapped.
bool unmap_pages(std::uintptr_t address, std::size_t bytes);
/// Gives the memory back but keeps its addresses. Returns true if it now reads as zeros.
bool purge_pages(std::uintptr_t address, std::size_t bytes);

}  // namespace heapscope::tool
