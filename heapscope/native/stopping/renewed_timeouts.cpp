#include "heapscope/native/stopping/renewed_timeouts.h"

#include "heapscope/base/immortal.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

struct Renewal {
    TaskNumber task;
    /// The thread's count once it is asleep in the restarted call.
    std::uint64_t sleeps;
    /// The call would have ended by then without any inspection.
    std::uint64_t due_ns;
    /// It will have ended by then if it is left alone.
    std::uint64_t end_ns;
};

constinit BuiltOnDemand<Vector<Renewal>> renewals;

bool may_still_wait(const Renewal& renewal) {
    const std::optional<TaskStatus> status = status_of(renewal.task);
    return status && status->sleeps <= renewal.sleeps && monotonic_ns() < renewal.end_ns;
}

}  // namespace

void note_renewed_timeout(TaskNumber task, std::uint64_t timeout_ns) {
    // For the thread to get a processor, before and after.
    constexpr std::uint64_t slack_ns = 50'000'000;
    const std::uint64_t due_ns = monotonic_ns() + timeout_ns;
    Renewal* renewal = std::ranges::find(*renewals, task, &Renewal::task);
    if (renewal == renewals->end()) {
        renewal = &renewals->push_back({.task = task, .due_ns = due_ns});
    }
    renewal->sleeps = status_of(task).value_or(TaskStatus{}).sleeps + 1;
    renewal->end_ns = due_ns + slack_ns;
}

void wait_for_overdue_calls() {
    const std::uint64_t now_ns = monotonic_ns();
    renewals->erase_if([=](const Renewal& renewal) {
        while (renewal.due_ns <= now_ns && may_still_wait(renewal)) {
            nap(1000);
        }
        return !may_still_wait(renewal);
    });
}

}  // namespace heapscope::native
