// The reader runs inside any allocation of any thread, and must need nothing from that thread.
#pragma once

#include <link.h>

#include <cstddef>
#include <functional>

namespace heapscope::native {

/// Calls `visit` for each object of this namespace, by the C library's `dl_iterate_phdr`. This
/// library replaces that function for libunwind.
void for_each_own_object(int (*visit)(dl_phdr_info*, std::size_t, void*));

/// Makes all threads share one set of this namespace's thread-local variables, which is safe
/// because they take turns. Otherwise the loader would allocate a set on a thread's first use,
/// perhaps while it is itself inside `malloc`. Returns the number of libraries that have such
/// variables.
///
/// On arm64 the libraries use TLS descriptors and bypass this. There the loader puts their
/// variables into its 512 spare bytes of static TLS as it loads them, so nothing is allocated later
/// either.
std::size_t share_thread_local_storage();

/// Runs `work` on a large stack, with signals blocked: libdw and the demangler need far more than
/// a coroutine or a signal handler has.
void on_own_stack(const std::function<void()>& work);

}  // namespace heapscope::native
