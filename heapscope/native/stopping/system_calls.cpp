#include "heapscope/native/stopping/system_calls.h"

#include <sys/socket.h>

#include <algorithm>

#include "heapscope/native/system.h"

namespace heapscope::native {

// Of all calls, `close` has done its work when it fails with EINTR.
bool is_interrupted(const SystemCall& call, long result) {
    // From the kernel's ERESTART_RESTARTBLOCK to ERESTARTSYS.
    const bool is_restart_code = result >= -516 && result <= -512;
    return call.number >= 0 && call.number != SYS_close && (result == -EINTR || is_restart_code);
}

#if defined(__x86_64__)

namespace {

using Kind = StopEffect::Kind;

// Older headers lack these.
constexpr long epoll_pwait2_number = 441;
constexpr long futex_waitv_number = 449;

StopEffect with_timeout(std::int64_t seconds, std::int64_t nanoseconds) {
    constexpr std::int64_t most_seconds = 1'000'000'000;
    return {
        Kind::renews_timeout,
        static_cast<std::uint64_t>(std::min(seconds, most_seconds) * 1'000'000'000 + nanoseconds)};
}

StopEffect with_timespec_at(const CallOwner& owner, std::uintptr_t address) {
    if (address == 0) {
        return {};
    }
    timespec timeout{};
    return owner.read(address, &timeout, sizeof timeout)
               ? with_timeout(timeout.tv_sec, timeout.tv_nsec)
               : StopEffect{Kind::unknown};
}

/// Zero if the descriptor is no socket.
template <typename Value>
Value socket_option(int descriptor, int name) {
    Value value{};
    socklen_t length = sizeof value;
    system_call(SYS_getsockopt, descriptor, SOL_SOCKET, name, &value, &length);
    return value;
}

StopEffect on_receiving(int descriptor, std::uintptr_t flags) {
    if ((flags & MSG_WAITALL) != 0 || socket_option<int>(descriptor, SO_RCVLOWAT) > 1) {
        return {Kind::cuts_transfer};
    }
    const auto timeout = socket_option<timeval>(descriptor, SO_RCVTIMEO);
    return timeout.tv_sec == 0 && timeout.tv_usec == 0
               ? StopEffect{}
               : with_timeout(timeout.tv_sec, timeout.tv_usec * 1000);
}

}  // namespace

StopEffect effect_of_stop(const SystemCall& call, const CallOwner& owner) {
    const auto& arguments = call.arguments;
    switch (call.number) {
        case -1:
        case SYS_clock_nanosleep:
        case SYS_fcntl:
        case SYS_flock:
        case SYS_futex:
        case futex_waitv_number:
        case SYS_mq_timedreceive:
        case SYS_mq_timedsend:
        case SYS_msgrcv:
        case SYS_msgsnd:
        case SYS_nanosleep:
        case SYS_open:
        case SYS_openat:
        case SYS_pause:
        case SYS_poll:
        case SYS_ppoll:
        case SYS_pselect6:
        case SYS_restart_syscall:
        case SYS_rt_sigsuspend:
        case SYS_select:
        case SYS_semop:
        case SYS_wait4:
        case SYS_waitid:
            return {};
        case SYS_epoll_wait:
        case SYS_epoll_pwait: {
            const std::int64_t milliseconds = static_cast<int>(arguments[3]);
            return milliseconds < 0 ? StopEffect{} : with_timeout(0, milliseconds * 1'000'000);
        }
        case SYS_rt_sigtimedwait:
            return with_timespec_at(owner, arguments[2]);
        case epoll_pwait2_number:
        case SYS_semtimedop:
            return with_timespec_at(owner, arguments[3]);
        case SYS_io_getevents:
            return arguments[1] > 1 ? StopEffect{Kind::unknown}
                                    : with_timespec_at(owner, arguments[4]);
        case SYS_accept:
        case SYS_accept4:
        case SYS_read:
        case SYS_readv:
            return on_receiving(owner.descriptor(arguments[0]), 0);
        case SYS_recvfrom:
            return on_receiving(owner.descriptor(arguments[0]), arguments[3]);
        case SYS_recvmsg:
            return on_receiving(owner.descriptor(arguments[0]), arguments[2]);
        case SYS_sendmsg:
        case SYS_sendto:
        case SYS_write:
        case SYS_writev:
            return {Kind::cuts_transfer};
        default:
            return {Kind::unknown};
    }
}

#else

StopEffect effect_of_stop(const SystemCall& /*call*/, const CallOwner& /*owner*/) {
    return {StopEffect::Kind::unknown};
}

#endif

}  // namespace heapscope::native
