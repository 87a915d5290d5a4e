// No thread can trace another of its own process. So a short-lived child does, which shares this
// process's memory and descriptors. It sends no signal when it ends, and the program's `wait` does
// not see it. It ends with the thread that started it.
#pragma once

#include <atomic>
#include <cstdint>

#include "heapscope/base/vector.h"

namespace heapscope::native {

/// Call at the start, to tell a container's seccomp filters from those that the program adds.
void note_inherited_filters();

/// The page faults of past tracers, which the kernel counts among those of the program's children.
long page_faults_of_tracers();

/// One at a time, for a thread that has the files' lock and blocks all signals.
class Tracer {
public:
    Tracer() = default;
    ~Tracer() { end(); }
    Tracer(const Tracer&) = delete;
    Tracer& operator=(const Tracer&) = delete;

    /// Does `work` in the tracer, which is started if need be, and waits for it. It shares the
    /// caller's thread-local data and must take no lock. False if there can be no tracer.
    template <typename Work>
    bool run(const Work& work) {
        return run([](const void* erased) { (*static_cast<const Work*>(erased))(); }, &work);
    }

    /// For the work alone to change. Between runs, the tracer lets these threads take part in a
    /// stop of the whole process.
    Vector<long>& stopped() { return stopped_; }

    /// Call after a refusal. True if Yama was the likely cause, and it is worth another try.
    bool ask_yama();

    /// The threads that it still traces run on. The next `run` starts another.
    void end();

private:
    using Function = void(const void*);
    /// The kernel writes the first when the tracer ends.
    enum Turn : std::uint32_t { ended, callers, tracers };

    bool run(Function* function, const void* argument);
    void start();
    void kill();
    static int serve(void* tracer);

    std::atomic<Turn> turn_ = ended;
    Function* function_ = nullptr;
    const void* argument_ = nullptr;
    Vector<long> stopped_;
    long parent_ = 0;
    /// 0 before the start, and negative if that has failed.
    long id_ = 0;
    bool has_asked_yama_ = false;
};

}  // namespace heapscope::native
