// The profiler's own memory, which comes straight from the system.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "heapscope/base/memory.h"
#include "heapscope/recorder/host.h"

namespace heapscope::native {

/// Zeroed pages that cost nothing until they are touched. Null if there are none. If there are more
/// than 64 KiB, `host::free_memory` takes them back.
void* reserve_memory(std::size_t bytes);

template <typename T, typename... Arguments>
T* create(Arguments&&... arguments) {
    return new (host::resize_memory(nullptr, sizeof(T))) T(std::forward<Arguments>(arguments)...);
}

/// Replaces the content of `ranges` with all the mappings that this memory lies in.
void list_mapped_memory(Vector<host::OwnRange>& ranges);
/// How much of it has been unmapped so far.
std::uint64_t unmapped_memory_bytes();

/// For `fork`.
void lock_memory();
void unlock_memory();

}  // namespace heapscope::native
