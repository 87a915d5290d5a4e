#include "heapscope/native/attaching/command_link.h"

#include <sys/socket.h>

#include <cstring>

#include "heapscope/base/units.h"
#include "heapscope/native/abstract_socket.h"
#include "heapscope/native/process/descriptors.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

using protocol::AttachMessage;

[[gnu::tls_model("initial-exec")]] constinit thread_local CommandLink* current_link = nullptr;

bool connect_to(int link, const protocol::CommandAddress& command) {
    const auto& name = command.socket_name;
    const AbstractSocketAddress address({name.data(), strnlen(name.data(), name.size())});
    // A command that has been stopped must not hold the program's forks up.
    const timeval timeout{.tv_sec = 2};
    for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO}) {
        system_call(SYS_setsockopt, link, SOL_SOCKET, direction, &timeout, sizeof timeout);
    }
    ucred peer{};
    socklen_t peer_length = sizeof peer;
    return system_call(SYS_connect, link, address.get(), address.size()) == 0 &&
           system_call(SYS_getsockopt, link, SOL_SOCKET, SO_PEERCRED, &peer, &peer_length) == 0 &&
           peer.pid == command.pid;
}

}  // namespace

CommandLink::CommandLink(const protocol::CommandAddress& command) {
    socket_ =
        static_cast<int>(make_descriptor(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    if (!connect_to(socket_, command)) {
        close();
    }
    current_link = this;
}

CommandLink::~CommandLink() {
    current_link = nullptr;
    close();
}

void CommandLink::close() {
    if (const int descriptor = socket_.exchange(-1); descriptor >= 0) {
        system_call(SYS_close, descriptor);
    }
}

CommandLink* CommandLink::current() {
    return current_link;
}

void CommandLink::send(AttachMessage kind, std::string_view text) const {
    const TextBuffer packet = TextBuffer::of(static_cast<char>(kind), text);
    system_call(SYS_sendto, socket_.load(), packet.view().data(), packet.view().size(),
                MSG_NOSIGNAL, 0, 0);
}

std::optional<TextBuffer> CommandLink::receive(AttachMessage kind, int& descriptor) const {
    Vector<char> packet;
    packet.grow_to(protocol::largest_attach_packet);
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
    iovec piece{packet.data(), packet.size()};
    msghdr message{.msg_iov = &piece,
                   .msg_iovlen = 1,
                   .msg_control = control.data(),
                   .msg_controllen = control.size()};
    // Wait for the message first, so that the descriptor gate is closed only for a moment.
    while (system_call(SYS_recvfrom, socket_.load(), 0, 0, MSG_PEEK, 0, 0) == -EINTR) {
    }
    const MakingDescriptor gate;
    const long length =
        system_call(SYS_recvmsg, socket_.load(), &message, MSG_CMSG_CLOEXEC | MSG_DONTWAIT);
    if (length <= 0 || packet[0] != static_cast<char>(kind)) {
        return std::nullopt;
    }
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message)) {
        std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
        descriptor = static_cast<int>(move_descriptor_up(descriptor));
    }
    return TextBuffer::of(std::string_view(&packet[1], static_cast<std::size_t>(length) - 1));
}

std::optional<TextBuffer> CommandLink::receive_options() const {
    int none = -1;
    return receive(AttachMessage::options, none);
}

long CommandLink::create_file(const char* path, bool must_be_new) const {
    send(must_be_new ? AttachMessage::create_new : AttachMessage::create, path);
    int descriptor = -1;
    const std::optional<TextBuffer> answer = receive(AttachMessage::file, descriptor);
    if (!answer) {
        return -EPIPE;
    }
    // The kernel drops a descriptor for which the process has no room.
    return descriptor >= 0 ? descriptor
                           : -static_cast<long>(parse_count(answer->view()).value_or(EMFILE));
}

}  // namespace heapscope::native
