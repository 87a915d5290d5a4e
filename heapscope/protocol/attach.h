// What the library agrees on with `heapscope attach`.
//
// The command starts a thread in the process, which loads the library and calls its entry point.
// That connects to the command's socket. Each message is one packet, whose first byte is its kind:
//
//     command   options                      the list, as in `options_variable`
//     library   create, create_new  PATH     any number of these, each answered by
//     command   file                         a descriptor, or else an errno value in decimal
//     library   message  LINE                for the user; any number
//     library   attached  PROFILE            or else
//               refused  CAUSE
#pragma once

#include <array>
#include <cstdint>

namespace heapscope::protocol {

inline constexpr const char* attach_entry_point = "heapscope_attach";

struct ForkHandlers {
    void (*before)();
    void (*in_parent)();
    void (*in_child)();
};

struct CommandAddress {
    /// Any process can bind an abstract name, so the library checks that the listener has this pid.
    std::int64_t pid;
    /// In the abstract namespace, and ended by a null.
    std::array<char, 64> socket_name;
};

/// The entry point's argument. It stays in the process for good.
struct AttachRequest {
    /// A child that is forked while the library is half loaded could not use its dynamic loader. So
    /// the thread registers these handlers before it loads the library. They block any fork until
    /// the library has filled in `forwarded`, and call those handlers from then on.
    ForkHandlers registered;
    ForkHandlers forwarded;
    CommandAddress command;
};

enum class AttachMessage : char {
    options = 'o',
    create = 'c',
    create_new = 'n',
    file = 'f',
    message = 'm',
    attached = 'a',
    refused = 'r',
};

inline constexpr std::size_t largest_attach_packet = 64 << 10;

}  // namespace heapscope::protocol
