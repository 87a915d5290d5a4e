#include "heapscope/native/control/control_socket.h"

#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>

#include "heapscope/base/text.h"
#include "heapscope/native/abstract_socket.h"
#include "heapscope/native/counting/recorder_guard.h"
#include "heapscope/native/hooks/allocator_facts.h"
#include "heapscope/native/inspections/inspection.h"
#include "heapscope/native/process/descriptors.h"
#include "heapscope/native/session.h"
#include "heapscope/recorder/control.h"

namespace heapscope::native {
namespace {

constexpr std::uint64_t request_timeout_us = 5'000'000;

bool wait_for_input(int descriptor, std::uint64_t microseconds) {
    pollfd request{.fd = descriptor, .events = POLLIN};
    timespec timeout{static_cast<time_t>(microseconds / 1'000'000),
                     static_cast<long>(microseconds % 1'000'000 * 1000)};
    return system_call(SYS_ppoll, &request, 1, &timeout, 0, 0) > 0;
}

/// The peer must be root, or match the real, effective and saved user ids. A process that can
/// switch back to another user belongs to neither user alone.
bool is_from_owner(int connection) {
    ucred peer{};
    socklen_t length = sizeof peer;
    std::array<uid_t, 3> own{};
    return system_call(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           system_call(SYS_getresuid, own.data(), &own[1], &own[2]) == 0 &&
           (peer.uid == 0 || std::ranges::count(own, peer.uid) == std::ssize(own));
}

void send(int connection, std::string_view text) {
    system_call(SYS_sendto, connection, text.data(), text.size(), MSG_NOSIGNAL, 0, 0);
}

TextBuffer run_command(std::string_view line) {
    const std::string_view word = take_until(line, ' ');
    std::string_view names = protocol::control_command_names;
    for (std::uint8_t number = 0; !names.empty(); ++number) {
        if (take_until(names, ' ') == word) {
            const RecorderGuard guard(Parts::tables_and_accounts);
            TextBuffer reply =
                run_control_command(the_recorder(), protocol::ControlCommand{number}, line);
            publish_switch();
            return reply;
        }
    }
    return TextBuffer::of("error: there is no command ", OneLine{word}, '\n');
}

/// Releases the recorder's locks for the part of a command that must hold none.
void without_recorder(void (*work)()) {
    unlock_recorder(Parts::tables_and_accounts);
    unlock_recorder(Parts::files);
    work();
    lock_recorder(Parts::files);
    lock_recorder(Parts::tables_and_accounts);
}

}  // namespace

void ControlSocket::open() {
    std::uint64_t random = host::unix_time_us();
    system_call(SYS_getrandom, &random, sizeof random, GRND_NONBLOCK);
    const AbstractSocketAddress address(
        TextBuffer::of(protocol::socket_name_prefix(host::process_id()), Hex{random}).view());
    listener_ = keep_descriptor(
        make_descriptor(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    lacks_descriptor_ = listener_ == -EMFILE || listener_ == -ENFILE;
    if (system_call(SYS_bind, descriptor_of(listener_), address.get(), address.size()) != 0 ||
        system_call(SYS_listen, descriptor_of(listener_), SOMAXCONN) != 0) {
        close();
    }
}

void ControlSocket::close() {
    close_descriptor(std::exchange(listener_, -1));
    close_descriptor(std::exchange(connection_, -1));
}

void ControlSocket::interrupt() const {
    system_call(SYS_shutdown, descriptor_of(listener_), SHUT_RDWR);
}

std::optional<int> ControlSocket::serve_for(std::uint64_t microseconds,
                                            const std::atomic<bool>& should_stop) {
    const int listener = listening_descriptor();
    if (should_stop || !wait_for_input(listener, microseconds) || should_stop) {
        return std::nullopt;
    }
    if (const int connection = accept_owner(); connection >= 0) {
        wait_for_input(connection, request_timeout_us);
        return answer();
    }
    return std::nullopt;
}

void ControlSocket::answer_and_close(int connection, std::string_view text) {
    send(connection, text);
    system_call(SYS_close, connection);
}

/// Opens the socket again if the program has closed it, or if no descriptor was free last time.
int ControlSocket::listening_descriptor() {
    const RecorderGuard guard(Parts::files);
    if (lacks_descriptor_ || (listener_ >= 0 && descriptor_of(listener_) < 0)) {
        close();
        open();
    }
    return descriptor_of(listener_);
}

int ControlSocket::accept_owner() {
    const RecorderGuard guard(Parts::files);
    connection_ = keep_descriptor(
        make_descriptor(SYS_accept4, descriptor_of(listener_), 0, 0, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (connection_ == -EMFILE) {
        // The connection would stay in the queue and keep waking this thread, so drop the queue.
        close();
        open();
    } else if (connection_ >= 0 && !is_from_owner(descriptor_of(connection_))) {
        close_descriptor(std::exchange(connection_, -1));
    }
    return descriptor_of(connection_);
}

std::optional<int> ControlSocket::answer() {
    const RecorderGuard guard(Parts::files);
    std::array<char, protocol::largest_packet> request{};
    const long length = system_call(SYS_recvfrom, descriptor_of(connection_), request.data(),
                                    request.size(), 0, 0, 0);
    // The two differ once the files are finished and the last thread is exiting.
    if (length > 0 && is_counting() == the_recorder().is_active()) {
        const std::string_view line(request.data(), static_cast<std::size_t>(length));
        if (line == protocol::detach_command && is_counting()) {
            return release_descriptor(std::exchange(connection_, -1));
        }
        const TextBuffer reply = run_command(line);
        the_recorder().write_queued();
        send(descriptor_of(connection_), reply.view());
    }
    close_descriptor(std::exchange(connection_, -1));
    return std::nullopt;
}

}  // namespace heapscope::native

namespace heapscope::host {

void release_free_heap() {
    native::without_recorder(native::release_allocators_free_memory);
}

void inspect_now() {
    native::without_recorder(native::inspect_if_due);
}

}  // namespace heapscope::host
