#pragma once

#include <atomic>
#include <optional>

#include "heapscope/base/text_buffer.h"
#include "heapscope/protocol/attach.h"

namespace heapscope::native {

/// The connection to `heapscope attach`, for as long as the attach takes. The command may be gone
/// at any time.
class CommandLink {
public:
    explicit CommandLink(const protocol::CommandAddress& command);
    ~CommandLink();
    CommandLink(const CommandLink&) = delete;
    CommandLink& operator=(const CommandLink&) = delete;

    /// Returns the calling thread's link, or null.
    static CommandLink* current();

    /// Call it in a forked child too.
    static void close();

    std::optional<TextBuffer> receive_options() const;
    void send(protocol::AttachMessage kind, std::string_view text) const;
    /// The files go to the command's folder, where this process may have no rights. So the command
    /// opens them. Gives a descriptor, or a negated errno value.
    long create_file(const char* path, bool must_be_new) const;

private:
    /// Sets `descriptor` if the message carries one.
    std::optional<TextBuffer> receive(protocol::AttachMessage kind, int& descriptor) const;

    /// There is one link at a time.
    static inline constinit std::atomic<int> socket_ = -1;
};

}  // namespace heapscope::native
