// The profiler's one thread. It keeps the profile of an idle process up to date, runs the timers
// and answers `heapscope ctl`. It blocks every signal.
#pragma once

#include <cstdint>

namespace heapscope::native {

void start_service();
// Call these two in a forked child, in this order.
void forget_parents_service();
void restart_service_in_child();

/// Call this during a detach.
void close_control_socket();

/// Returns the kernel's id of the thread. It is 0 if there is no thread, or if that is now running
/// the program's exit handlers.
long service_thread_id();

/// While it lives, nobody else starts or stops the thread, and no session begins or ends.
class ServiceLock {
public:
    ServiceLock();
    ~ServiceLock();
    ServiceLock(const ServiceLock&) = delete;
    ServiceLock& operator=(const ServiceLock&) = delete;
};

/// Stops the profiler's thread, so that the process has only the program's threads.
class ServicePause {
public:
    enum class Until : std::uint8_t { destroyed, end };

    explicit ServicePause(Until until = Until::destroyed);
    ~ServicePause();
    ServicePause(const ServicePause&) = delete;
    ServicePause& operator=(const ServicePause&) = delete;

private:
    bool holds_lock_ = false;
    bool restarts_ = false;
};

}  // namespace heapscope::native
