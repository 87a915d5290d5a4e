#include "heapscope/attach/library_link.h"

#include <fmt/format.h>
#include <sys/socket.h>

#include <cstring>
#include <random>
#include <system_error>

#include "heapscope/control/native_socket.h"
#include "heapscope/native/abstract_socket.h"

namespace heapscope::attach {

using protocol::AttachMessage;

LibraryLink::LibraryLink() : listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
    std::random_device random;
    const std::string name = fmt::format("heapscope-attach-{:08x}{:08x}", random(), random());
    address_.pid = getpid();
    std::ranges::copy(name, address_.socket_name.begin());
    const native::AbstractSocketAddress address(name);
    if (bind(listener_.get(), address.get(), address.size()) != 0 ||
        listen(listener_.get(), SOMAXCONN) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot listen on a Unix socket");
    }
}

bool LibraryLink::accept_from(pid_t pid) {
    constexpr std::chrono::milliseconds moment(50);
    return control::wait_for_input(listener_, control::Deadline::clock::now() + moment) &&
           control::peer_of(connection_.emplace(
               accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC))) == pid;
}

void LibraryLink::send(AttachMessage kind, std::string_view text, int descriptor) const {
    std::string packet = static_cast<char>(kind) + std::string(text);
    iovec piece{packet.data(), packet.size()};
    msghdr message{.msg_iov = &piece, .msg_iovlen = 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
    if (descriptor >= 0) {
        message.msg_control = control.data();
        message.msg_controllen = control.size();
        cmsghdr* header = CMSG_FIRSTHDR(&message);
        header->cmsg_len = CMSG_LEN(sizeof descriptor);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    }
    sendmsg(connection_->get(), &message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::string LibraryLink::begin_session(std::string_view option_list, const FileBroker& files,
                                       const std::function<void(std::string_view)>& show,
                                       control::Deadline deadline) const {
    send(AttachMessage::options, option_list);
    std::string packet(protocol::largest_attach_packet, '\0');
    while (control::wait_for_input(*connection_, deadline)) {
        const ssize_t length = recv(connection_->get(), packet.data(), packet.size(), 0);
        if (length <= 0) {
            throw std::runtime_error("it ended, or started another program, during the attach");
        }
        std::string text = packet.substr(1, static_cast<std::size_t>(length) - 1);
        const auto kind = static_cast<AttachMessage>(packet[0]);
        if (kind == AttachMessage::attached) {
            return text;
        }
        if (kind == AttachMessage::refused) {
            throw std::runtime_error(text);
        }
        if (kind == AttachMessage::message) {
            show(text);
        } else {
            const control::Descriptor file(files.create(text, kind == AttachMessage::create_new));
            send(AttachMessage::file, file.is_open() ? "" : std::to_string(-file.get()),
                 file.get());
        }
    }
    throw std::runtime_error(
        "it did not finish attaching in time, and may yet do so; see `heapscope ctl PID stats`");
}

}  // namespace heapscope::attach
