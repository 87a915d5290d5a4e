#pragma once

#include <functional>
#include <optional>

#include "heapscope/attach/file_broker.h"
#include "heapscope/control/deadline.h"
#include "heapscope/control/descriptor.h"
#include "heapscope/protocol/attach.h"

namespace heapscope::attach {

/// The command's end of the conversation in `protocol/attach.h`.
class LibraryLink {
public:
    /// Throws std::system_error if it cannot listen.
    LibraryLink();

    const protocol::CommandAddress& address() const { return address_; }

    /// Waits a moment for the process to connect. Anyone else who does is dropped.
    bool accept_from(pid_t pid);

    /// Gives the profile's path, or throws std::runtime_error with the cause. `show` gets each line
    /// that the library prints.
    std::string begin_session(std::string_view option_list, const FileBroker& files,
                              const std::function<void(std::string_view)>& show,
                              control::Deadline deadline) const;

private:
    void send(protocol::AttachMessage kind, std::string_view text, int descriptor = -1) const;

    protocol::CommandAddress address_{};
    control::Descriptor listener_;
    std::optional<control::Descriptor> connection_;
};

}  // namespace heapscope::attach
