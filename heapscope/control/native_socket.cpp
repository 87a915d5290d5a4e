#include "heapscope/control/native_socket.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <optional>
#include <stdexcept>

#include "heapscope/control/descriptor.h"
#include "heapscope/protocol/native.h"

namespace heapscope::control {
namespace {

/// Anyone can bind such a name, so the kernel is asked who listens.
bool connect_to(const Descriptor& link, std::string_view name, pid_t pid) {
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
    return connect(link.get(), reinterpret_cast<const sockaddr*>(&address),
                   static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length)) == 0 &&
           peer_of(link) == pid;
}

bool find_socket(pid_t pid, std::optional<Descriptor>& link) {
    const std::string prefix = " @" + std::string(protocol::socket_name_prefix(pid).view());
    std::ifstream sockets("/proc/net/unix");
    for (std::string line; std::getline(sockets, line);) {
        if (const std::size_t at = line.find(prefix); at != std::string::npos) {
            link.emplace(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
            if (connect_to(*link, std::string_view(line).substr(at + 2), pid)) {
                return true;
            }
        }
    }
    return false;
}

bool has_mapping(pid_t pid, std::string_view name) {
    std::ifstream maps(live_proc_path(pid, "maps"));
    for (std::string line; std::getline(maps, line);) {
        if (line.find(name) != std::string::npos) {
            return true;
        }
    }
    return false;
}

bool is_detached(pid_t pid) {
    return has_mapping(pid, fmt::format("/memfd:{}", protocol::idle_mark_name));
}

/// Empty if the process hung up.
std::string ask_once(pid_t pid, const std::string& command, Deadline deadline) {
    std::optional<Descriptor> link;
    bool is_connected = false;
    wait_until(std::min(deadline, Deadline::clock::now() + longest_start_up), [&] {
        is_connected = find_socket(pid, link);
        return is_connected || !read_process(pid) || is_detached(pid);
    });
    if (!is_connected && is_detached(pid)) {
        throw std::runtime_error("it has just been detached");
    }
    if (!is_connected) {
        throw std::runtime_error(
            "it takes no commands: it is still starting, is out of descriptors, is in another "
            "container, or was not made by fork");
    }
    send(link->get(), command.data(), command.size(), MSG_NOSIGNAL);
    if (!wait_for_input(*link, deadline)) {
        throw std::runtime_error(
            "it did not answer in time, and will carry the command out when it can");
    }
    std::array<char, protocol::largest_packet> answer{};
    const ssize_t length = recv(link->get(), answer.data(), answer.size(), 0);
    return {answer.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

}  // namespace

bool wait_for_input(const Descriptor& link, Deadline deadline) {
    return wait_until(deadline, [&] {
        pollfd request{.fd = link.get(), .events = POLLIN};
        const auto left =
            std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
        return poll(&request, 1, static_cast<int>(std::clamp<long>(left.count(), 0, 60'000))) > 0;
    });
}

pid_t peer_of(const Descriptor& link) {
    ucred peer{};
    socklen_t length = sizeof peer;
    getsockopt(link.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length);
    return peer.pid;
}

bool is_native(pid_t pid) {
    return has_mapping(pid, protocol::library_name) && !is_detached(pid);
}

// A process that changes its user or its program drops the commands that it has not begun.
std::string ask_through_socket(const Process& process, const std::string& command,
                               Deadline deadline) {
    constexpr int attempts = 5;
    for (int attempt = 0; attempt < attempts; ++attempt) {
        if (std::string answer = ask_once(process.pid, command, deadline); !answer.empty()) {
            return answer;
        }
        usleep(short_pause_microseconds);
    }
    throw std::runtime_error(
        "it hung up: it is out of descriptors, or you are neither its owner nor root");
}

}  // namespace heapscope::control
