#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heapscope::native {

/// Where `heapscope ctl` reaches this process. Only its owner and root are answered.
class ControlSocket {
public:
    // These three need the lock of the recorder's files.
    void open();
    void close();
    /// Ends `serve_for` early.
    void interrupt() const;

    /// Waits until the time is up or one request has been answered, and takes the locks itself. It
    /// does not serve a request to detach, but returns that connection for `answer_and_close`.
    std::optional<int> serve_for(std::uint64_t microseconds, const std::atomic<bool>& should_stop);
    /// An empty answer makes `ctl` ask again.
    static void answer_and_close(int connection, std::string_view text);

private:
    int listening_descriptor();
    int accept_owner();
    std::optional<int> answer();

    int listener_ = -1;
    int connection_ = -1;
    bool lacks_descriptor_ = false;
};

}  // namespace heapscope::native
