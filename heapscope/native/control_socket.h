#pragma once

#include <atomic>
#include <cstdint>

namespace heapscope::native {

/// Where `heapscope ctl` reaches this process. Only its owner and root are answered.
class ControlSocket {
public:
    // Under the recorder's lock.
    void open();
    void close();
    /// Ends `serve_for` early.
    void interrupt() const;

    /// Waits that long, or until it has answered one request. It takes the lock itself.
    void serve_for(std::uint64_t microseconds, const std::atomic<bool>& should_stop);

private:
    int listening_descriptor();
    int accept_owner();
    void answer();

    int listener_ = -1;
    int connection_ = -1;
    bool lacks_descriptor_ = false;
};

}  // namespace heapscope::native
