// The profiler's own memory, which comes straight from the system.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "heapscope/base/memory.h"
#include "heapscope/recorder/host.h"

namespace heapscope::native {

/// Returns zeroed memory that costs nothing until it is touched, or null if there is no address
/// space. `host::free_memory` can free it only if it is larger than 64 KiB.
void* reserve_memory(std::size_t bytes);

template <typename T, typename... Arguments>
T* create(Arguments&&... arguments) {
    return new (host::resize_memory(nullptr, sizeof(T))) T(std::forward<Arguments>(arguments)...);
}

/// Replaces the content of `ranges` with all the mappings that this memory lies in.
void list_mapped_memory(Vector<host::OwnRange>& ranges);
/// How much of it has been unmapped so far.
std::uint64_t unmapped_memory_bytes();

/// These keep the allocator consistent across `fork`, and while threads are being stopped.
void lock_memory();
void unlock_memory();

}  // namespace heapscope::native
