#include "heapscope/native/process/descriptor_gate.h"

#include <fcntl.h>

#include <algorithm>
#include <atomic>

#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

constexpr long nap_us = 20;
constexpr std::uint64_t makers_timeout_ns = 50'000'000;
constexpr std::uint64_t users_timeout_ns = 200'000'000;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_own_thread = false;

// Each side raises its own count and then reads the other's, which needs sequential consistency.
constinit std::atomic<int> makers = 0;
constinit std::atomic<int> users = 0;
/// The process that `makers` belongs to. A child of `clone` or `_Fork` inherits a count that never
/// falls.
constinit std::atomic<long> makers_process = 0;

// The users and the closed descriptors that outlasted the last wait are not waited for again.
constinit std::atomic<int> stuck_users = 0;
constinit std::atomic<unsigned> left_closed = 0;

/// A bit for each of the three standard descriptors.
unsigned closed_standard_descriptors() {
    unsigned closed = 0;
    for (unsigned number = 0; number <= STDERR_FILENO; ++number) {
        closed |= system_call(SYS_fcntl, number, F_GETFD) < 0 ? 1U << number : 0;
    }
    return closed;
}

}  // namespace

void mark_own_thread() {
    is_own_thread = true;
}

MakingDescriptor::MakingDescriptor() {
    if (!is_own_thread) {
        return;
    }
    makers_process = system_call(SYS_getpid);
    ++makers;
    // A standard descriptor that has just been closed is about to be opened again.
    const std::uint64_t end_ns = monotonic_ns() + makers_timeout_ns;
    while (users > stuck_users || (closed_standard_descriptors() & ~left_closed) != 0) {
        if (monotonic_ns() >= end_ns) {
            stuck_users = users.load();
            left_closed = closed_standard_descriptors();
            return;
        }
        nap(nap_us);
    }
    stuck_users = std::min(stuck_users.load(), users.load());
}

MakingDescriptor::~MakingDescriptor() {
    makers -= is_own_thread ? 1 : 0;
}

UsingDescriptor::UsingDescriptor() {
    ++users;
    if (makers == 0 || is_own_thread || makers_process != system_call(SYS_getpid)) [[likely]] {
        return;
    }
    const std::uint64_t end_ns = monotonic_ns() + users_timeout_ns;
    while (makers != 0 && monotonic_ns() < end_ns) {
        --users;
        nap(nap_us);
        ++users;
    }
}

UsingDescriptor::~UsingDescriptor() {
    --users;
}

void open_descriptor_gate() {
    makers = users = stuck_users = 0;
}

}  // namespace heapscope::native
