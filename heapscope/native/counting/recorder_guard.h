#pragma once

#include "heapscope/native/counting/threads.h"
#include "heapscope/native/session.h"

namespace heapscope::native {

inline void lock_recorder(Parts parts) {
    the_shared_recorder->lock(parts, this_thread.state);
}

inline void unlock_recorder(Parts parts) {
    the_shared_recorder->unlock(parts);
}

class RecorderGuard {
public:
    explicit RecorderGuard(Parts parts) : parts_(parts) { lock_recorder(parts); }
    ~RecorderGuard() { unlock_recorder(parts_); }
    RecorderGuard(const RecorderGuard&) = delete;
    RecorderGuard& operator=(const RecorderGuard&) = delete;

private:
    Parts parts_;
};

}  // namespace heapscope::native
