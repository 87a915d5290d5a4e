// Whether a stopped thread may call `pthread_create`, which takes locks of the allocator, the
// loader and the C library. The thread must hold none of them, and its stack tells if it can.
#pragma once

#include "heapscope/attach/process_image.h"
#include "heapscope/native/stopping/traced_thread.h"

namespace heapscope::attach {

/// Whether the thread is on its original stack, and has `bytes` of room left there. The bounds of a
/// coroutine's stack cannot be known.
bool has_stack_room(const Target& target, const std::vector<Mapping>& mappings,
                    const native::SavedRegisters& registers, std::size_t bytes);

/// `was_asleep` says that the stop has interrupted a system call.
bool is_at_safe_point(const Target& target, const ProcessImage& image, pid_t id,
                      const native::SystemCall& call, bool was_asleep);

}  // namespace heapscope::attach
