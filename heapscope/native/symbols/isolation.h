// The reader runs inside any allocation of any thread, and must need nothing from that thread.
#pragma once

#include <cstddef>
#include <functional>

namespace heapscope::native {

/// Gives the libraries of this namespace one set of thread-local variables for all threads, which
/// take turns anyway. The loader would make them on first use, and may be the one that is
/// allocating. Returns how many libraries have any.
std::size_t share_thread_local_storage();

/// Runs `work` on a large stack, with signals blocked: libdw and the demangler need far more than
/// a coroutine or a signal handler has.
void on_own_stack(const std::function<void()>& work);

}  // namespace heapscope::native
