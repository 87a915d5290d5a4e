#include "heapscope/tool/system_calls.h"

#include <algorithm>
#include <span>

#include "heapscope/tool/core.h"
#include "heapscope/tool/session.h"

namespace heapscope::tool {
namespace {

// clang-format off
constexpr UInt never_blocking[] = {
    __NR_mmap, __NR_munmap, __NR_mprotect, __NR_madvise, __NR_lseek, __NR_fstat, __NR_close,
    __NR_getpid, __NR_getrusage, __NR_gettimeofday, __NR_clock_gettime, __NR_sched_yield,
#if defined(VGO_linux)
    __NR_brk, __NR_mremap, __NR_gettid, __NR_getcwd, __NR_getdents64, __NR_pread64, __NR_pwrite64,
    __NR_statx, __NR_epoll_ctl, __NR_rt_sigaction, __NR_rt_sigprocmask, __NR_getrandom,
#endif
#if defined(__NR_newfstatat)
    __NR_newfstatat,
#endif
};

constexpr UInt transfers[] = {
    __NR_read, __NR_write, __NR_readv, __NR_writev,
#if defined(__NR_recvfrom)
    __NR_recvfrom, __NR_sendto, __NR_recvmsg, __NR_sendmsg,
#endif
};
// clang-format on

bool is_among(std::span<const UInt> numbers, UInt number) {
    return std::find(numbers.begin(), numbers.end(), number) != numbers.end();
}

bool is_null_device(const vg_stat& status) {
    constexpr ULong linux_null_device = 0x103;
    return VKI_S_ISCHR(status.mode) && status.rdev == linux_null_device;
}

}  // namespace

bool is_exec(UInt number) {
#if defined(__NR_execveat)
    if (number == __NR_execveat) {
        return true;
    }
#endif
    return number == __NR_execve;
}

bool ends_process(UInt number) {
#if defined(__NR_exit_group)
    return number == __NR_exit_group;
#else
    return number == __NR_exit;
#endif
}

bool ends_thread(UInt number) {
#if defined(__NR_thr_exit)
    return number == __NR_thr_exit;
#else
    return number == __NR_exit;
#endif
}

void stay_tied_to_run([[maybe_unused]] UInt number) {
#ifdef HAVE_LINUX
    constexpr UInt changes_of_user[] = {__NR_setuid,   __NR_setgid,    __NR_setreuid,
                                        __NR_setregid, __NR_setresuid, __NR_setresgid,
                                        __NR_setfsuid, __NR_setfsgid};
    Int signal = 0;
    if (is_among(changes_of_user, number) && the_recorder->identity().is_child_of_run &&
        system_call(__NR_prctl, VKI_PR_GET_PDEATHSIG, &signal) == 0 && signal == 0) {
        system_call(__NR_prctl, VKI_PR_SET_PDEATHSIG, VKI_SIGKILL);
    }
#endif
}

bool may_block(UInt number, [[maybe_unused]] const UWord* arguments) {
#if defined(VGO_linux)
    if (number == __NR_futex) {
        return (arguments[1] & ~UWord{VKI_FUTEX_PRIVATE_FLAG}) != VKI_FUTEX_WAKE;
    }
#endif
    return !is_among(never_blocking, number);
}

bool uses_ready_file(UInt number, const UWord* arguments) {
    if (!is_among(transfers, number)) {
        return false;
    }
    const auto file = static_cast<Int>(arguments[0]);
    vg_stat status{};
    return VG_(fstat)(file, &status) != 0 || VKI_S_ISREG(status.mode) || is_null_device(status) ||
           (system_call(__NR_fcntl, file, VKI_F_GETFL) & VKI_O_NONBLOCK) != 0;
}

}  // namespace heapscope::tool
