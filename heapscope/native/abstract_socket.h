#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "heapscope/base/text.h"

namespace heapscope::native {

/// The address of a Unix socket in the abstract namespace, which needs no file. The name follows a
/// null byte, and the length of the address marks its end.
class AbstractSocketAddress {
public:
    explicit AbstractSocketAddress(std::string_view name) {
        name = first_chars(name, sizeof address_.sun_path - 1);
        std::ranges::copy(name, &address_.sun_path[1]);
        size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
    }

    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
    socklen_t size() const { return size_; }

private:
    sockaddr_un address_{.sun_family = AF_UNIX};
    socklen_t size_;
};

}  // namespace heapscope::native
