#include "heapscope/analysis/parallel.h"

#include "config.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace heapscope::analysis {
namespace {

/// Each thread holds a whole process in memory, so a large machine must not use all its cores.
constexpr std::size_t most_threads = 8;

std::size_t usable_cores() {
#ifdef HAVE_LINUX
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : most_threads;
#else
    return std::max(std::thread::hardware_concurrency(), 1U);
#endif
}

}  // namespace

void run_in_order(std::size_t count,
                  const std::function<std::function<void()>(std::size_t)>& work) {
    std::atomic<std::size_t> next_to_start = 0;
    std::size_t next_to_finish = 0;
    std::exception_ptr failure;
    std::mutex mutex;
    std::condition_variable turn_changed;

    const auto serve = [&] {
        for (std::size_t i = next_to_start++; i < count; i = next_to_start++) {
            std::function<void()> finish;
            try {
                finish = work(i);
            } catch (...) {
                finish = [error = std::current_exception()] { std::rethrow_exception(error); };
            }
            std::unique_lock lock(mutex);
            turn_changed.wait(lock, [&] { return next_to_finish == i; });
            try {
                if (!failure) {
                    finish();
                }
            } catch (...) {
                failure = std::current_exception();
                next_to_start = count;
            }
            ++next_to_finish;
            turn_changed.notify_all();
        }
    };
    {
        std::vector<std::jthread> others;
        while (others.size() + 1 < std::min({count, usable_cores(), most_threads})) {
            others.emplace_back(serve);
        }
        serve();
    }
    if (failure) {
        std::rethrow_exception(failure);
    }
}

}  // namespace heapscope::analysis
