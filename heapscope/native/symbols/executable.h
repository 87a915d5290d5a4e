// What an executable's file shows that native mode will miss.
#pragma once

#include <gelf.h>

#include <string_view>

namespace heapscope::native {

/// Whether it uses the macros of heapscope 1.0's header, which mold has cut off from the profiler.
bool has_lost_requests(Elf* executable);

/// The allocator that is linked into it and is called by names of its own; empty if there is none.
std::string_view find_linked_allocator(Elf* executable);

}  // namespace heapscope::native
