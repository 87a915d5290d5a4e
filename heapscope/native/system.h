#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <utility>

#include "heapscope/base/address_range.h"

/// Marks a function that the program may find in this library. All others are hidden.
#define HS_EXPORT extern "C" [[gnu::visibility("default")]]

/// Begins a definition that interposes on another library's `name`. It has a different name in C++,
/// so it cannot clash with the declaration in that library's header.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a list of parameters
#define HS_REPLACE(Result, name, parameters)                    \
    HS_EXPORT Result replaced_##name parameters __asm__(#name); \
    Result replaced_##name parameters
// NOLINTEND(bugprone-macro-parentheses)

namespace heapscope::native {

/// The largest page size, for where a constant is needed. An arm64 kernel is built for pages
/// of 4, 16 or 64 KiB, and one binary must run on all three.
#if defined(__x86_64__)
inline constexpr std::size_t largest_page_bytes = 4 << 10;
#else
inline constexpr std::size_t largest_page_bytes = 64 << 10;
#endif

/// Puts `errno` back as the program left it.
class KeptErrno {
public:
    KeptErrno() = default;
    ~KeptErrno() { errno = value_; }
    KeptErrno(const KeptErrno&) = delete;
    KeptErrno& operator=(const KeptErrno&) = delete;

private:
    int value_ = errno;
};

/// Returns a negated errno value on failure. Unlike the C library's functions, it preserves
/// `errno`, is not a cancellation point, and is not replaced by the program or its allocator.
template <typename... Arguments>
long system_call(long number, Arguments... arguments) {
    const KeptErrno kept;
    // NOLINTNEXTLINE(google-readability-casting): pointers and integers alike become words
    const long result = syscall(number, (long)arguments...);
    return result == -1 ? -errno : result;
}

/// Maps private, zeroed memory. Returns its address, or a negated errno value.
inline long map_anonymous(std::size_t bytes, int extra_flags = 0) {
    return system_call(SYS_mmap, 0, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | extra_flags, -1, 0);
}

inline std::uint64_t clock_ns(clockid_t clock) {
    timespec now{};
    clock_gettime(clock, &now);
    return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 +
           static_cast<std::uint64_t>(now.tv_nsec);
}

inline std::uint64_t monotonic_ns() {
    return clock_ns(CLOCK_MONOTONIC);
}

inline void nap(long microseconds) {
    const timespec duration{0, microseconds * 1000};
    system_call(SYS_nanosleep, &duration, 0);
}

/// Returns the absolute deadline that `pthread_mutex_timedlock` takes.
inline timespec deadline_in(std::uint64_t ns) {
    ns += clock_ns(CLOCK_REALTIME);
    return {static_cast<time_t>(ns / 1'000'000'000), static_cast<long>(ns % 1'000'000'000)};
}

/// Tells whether memory can be read, and caches the pages that could. It works in units of the
/// smallest page, which is also correct for larger pages, since no unit straddles two of them.
class ReadablePages {
public:
    bool contains(std::uintptr_t address) {
        const std::uintptr_t page = address / smallest_page_bytes;
        std::uintptr_t& known = known_[page % known_.size()];
        // The kernel reads the new signal mask before it rejects the invalid operation. So EINVAL
        // means that the page is readable, and EFAULT that it is not.
        if (known != page && system_call(SYS_rt_sigprocmask, -1, page * smallest_page_bytes, 0,
                                         _NSIG / 8) == -EINVAL) {
            known = page;
        }
        return known == page && page != 0;
    }

private:
    std::array<std::uintptr_t, 64> known_{};
};

}  // namespace heapscope::native
