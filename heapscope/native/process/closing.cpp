// These wrappers hide the profiler's descriptors from the functions that close, replace or query
// descriptors. The profiler could open its files again, but that would briefly take the lowest free
// number, just when a daemon expects to get it.
#include <fcntl.h>

#include <climits>
#include <cstdarg>

#include "heapscope/native/counting/recorder_guard.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/process/descriptors.h"
#include "heapscope/native/session_use.h"

namespace heapscope::native {
namespace {

HS_NEXT(next_close, "close", int(int));
HS_NEXT(next_closefrom, "closefrom", void(int));
HS_NEXT(next_close_range, "close_range", int(unsigned, unsigned, int));
HS_NEXT(next_fcntl, "fcntl", int(int, int, ...));
HS_NEXT(next_dup2, "dup2", int(int, int));
HS_NEXT(next_dup3, "dup3", int(int, int, int));

/// The lowest of the profiler's descriptors in the range.
std::optional<unsigned> first_own(unsigned first, unsigned last) {
    if (!may_keep_descriptor_within(first, last) || holds_lock()) {
        return std::nullopt;
    }
    const SessionUse use;
    if (!owns_recorder()) {
        return std::nullopt;
    }
    const RecorderGuard guard(Parts::files);
    return first_kept_descriptor(first, last);
}

void make_room_for(int descriptor) {
    if (const SessionUse use; first_own(descriptor, descriptor)) {
        const RecorderGuard guard(Parts::files);
        vacate_descriptor(descriptor);
    }
}

int close_span(unsigned first, unsigned last, int flags) {
    const UsingDescriptor gate;
    const auto next = next_close_range.get();
    return next != nullptr ? next(first, last, flags)
                           : static_cast<int>(syscall(SYS_close_range, first, last, flags));
}

int close_others(unsigned first, unsigned last, int flags) {
    while (const std::optional<unsigned> own = first_own(first, last)) {
        if (*own > first && close_span(first, *own - 1, flags) != 0) {
            return -1;
        }
        if (*own == last) {
            return 0;
        }
        first = *own + 1;
    }
    return close_span(first, last, flags);
}

}  // namespace

HS_REPLACE(int, close, (int descriptor)) {
    if (first_own(descriptor, descriptor)) {
        errno = EBADF;
        return -1;
    }
    const UsingDescriptor gate;
    return next_close.require()(descriptor);
}

HS_REPLACE(int, close_range, (unsigned first, unsigned last, int flags)) {
    return close_others(first, last, flags);
}

HS_REPLACE(void, closefrom, (int first)) {
    const KeptErrno kept;
    if (close_others(std::max(first, 0), UINT_MAX, 0) != 0 && next_closefrom.get() != nullptr) {
        next_closefrom.get()(first);
    }
}

/// A shell would save a descriptor that it finds open, and put it back over its redirection.
HS_REPLACE(int, fcntl, (int descriptor, int command, ...)) {
    if (first_own(descriptor, descriptor)) {
        errno = EBADF;
        return -1;
    }
    std::va_list rest;
    va_start(rest, command);
    void* argument = va_arg(rest, void*);
    va_end(rest);
    if (command == F_SETLKW || command == F_OFD_SETLKW) {
        return next_fcntl.require()(descriptor, command, argument);
    }
    const UsingDescriptor gate;
    return next_fcntl.require()(descriptor, command, argument);
}

// On 64-bit machines `fcntl64` is the same function as `fcntl`.
HS_EXPORT int replaced_fcntl64(int descriptor, int command, ...) __asm__("fcntl64")
    __attribute__((alias("fcntl")));

HS_REPLACE(int, dup2, (int from, int to)) {
    make_room_for(to);
    const UsingDescriptor gate;
    return next_dup2.require()(from, to);
}

HS_REPLACE(int, dup3, (int from, int to, int flags)) {
    make_room_for(to);
    const UsingDescriptor gate;
    return next_dup3.require()(from, to, flags);
}

}  // namespace heapscope::native
