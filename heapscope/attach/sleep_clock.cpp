#include "heapscope/attach/sleep_clock.h"

#include <sched.h>

#include "heapscope/attach/target.h"
#include "heapscope/base/units.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::attach {
namespace {

/// Returns when the task last ran, by the scheduler's clock for its processor. That clock leaves
/// out interrupts and stolen time.
std::optional<std::uint64_t> last_run_ns(const std::string& task) {
    constexpr std::uint64_t ns_per_ms = 1'000'000;
    return parse_scaled(proc_field(task + "/sched", "se.exec_start"), ns_per_ms);
}

std::uint64_t sleeps_of(const std::string& task) {
    return parse_count(proc_field(task + "/status", "voluntary_ctxt_switches")).value_or(0);
}

int processor_of(const std::string& task) {
    constexpr recorder::StatField processor{39};
    const TextBuffer stat = recorder::read_proc_file(TextBuffer::of(task.c_str(), "/stat"));
    return static_cast<int>(parse_count(stat_field(stat.view(), processor)).value_or(CPU_SETSIZE));
}

/// Each processor has its own such clock, so this thread moves to that processor to read it.
std::optional<std::uint64_t> now_ns_on(int processor) {
    cpu_set_t usual{};
    cpu_set_t only{};
    CPU_SET(processor, &only);
    if (sched_getaffinity(0, sizeof usual, &usual) != 0 ||
        sched_setaffinity(0, sizeof only, &only) != 0) {
        return std::nullopt;
    }
    const std::optional<std::uint64_t> now = last_run_ns("/proc/thread-self");
    sched_setaffinity(0, sizeof usual, &usual);
    return now;
}

}  // namespace

SleepClock::SleepClock(std::string task) : task_(std::move(task)), sleeps_(sleeps_of(task_)) {
    const std::optional<std::uint64_t> then = last_run_ns(task_);
    const std::optional<std::uint64_t> now = now_ns_on(processor_of(task_));
    if (then.value_or(0) != 0 && now) {
        fell_asleep_ = std::chrono::steady_clock::now() -
                       std::chrono::nanoseconds(std::max(*now, *then) - *then);
    }
}

void SleepClock::note_stop() {
    // The stop counts as one more sleep. Any further one means that the thread is in a new call.
    if (sleeps_of(task_) != sleeps_ + 1) {
        fell_asleep_ = std::chrono::steady_clock::now();
    }
}

std::optional<std::chrono::nanoseconds> SleepClock::time_asleep() const {
    if (!fell_asleep_) {
        return std::nullopt;
    }
    // Timeouts run by a clock that may be slewed by up to 0.05%.
    const auto time = std::chrono::steady_clock::now() - *fell_asleep_;
    return time - time / 1000;
}

}  // namespace heapscope::attach
