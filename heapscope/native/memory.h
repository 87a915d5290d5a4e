// The profiler's own memory, which comes straight from the system.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "heapscope/base/memory.h"

namespace heapscope::native {

/// Zeroed pages that cost nothing until they are touched, for good. Null if there are none.
void* reserve_memory(std::size_t bytes);

template <typename T, typename... Arguments>
T* create(Arguments&&... arguments) {
    return new (host::resize_memory(nullptr, sizeof(T))) T(std::forward<Arguments>(arguments)...);
}

/// For `fork`.
void lock_memory();
void unlock_memory();

}  // namespace heapscope::native
