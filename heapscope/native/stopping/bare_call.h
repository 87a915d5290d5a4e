#pragma once

#include "heapscope/native/system.h"

namespace heapscope::native {

/// Like `system_call`, but on amd64 it never touches `errno`, which the tracer shares with the
/// thread that started it.
template <typename... Arguments>
long bare_call(long number, Arguments... arguments) {
#if defined(__x86_64__)
    // NOLINTNEXTLINE(google-readability-casting): pointers and integers alike become words
    const std::array<long, 5> words{(long)arguments...};
    asm volatile("mov %4, %%r10; mov %5, %%r8; syscall"
                 : "+a"(number)
                 : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(words[3]), "r"(words[4])
                 : "rcx", "r8", "r10", "r11", "memory");
    return number;
#else
    return system_call(number, arguments...);
#endif
}

}  // namespace heapscope::native
