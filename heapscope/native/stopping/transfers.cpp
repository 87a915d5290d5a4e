#include "heapscope/native/stopping/transfers.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <climits>

#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

std::optional<Transfer> transfer_of(const SystemCall& call, const CallOwner& owner) {
    const auto& arguments = call.arguments;
    const auto whole = [&](long number, std::uintptr_t flags) {
        Transfer transfer{number, flags, {}};
        transfer.pieces.push_back({reinterpret_cast<void*>(arguments[1]), arguments[2]});
        return transfer;
    };
    const auto listed = [&](std::uintptr_t flags, std::uintptr_t first, std::size_t count) {
        std::optional transfer = Transfer{call.number, flags, {}};
        transfer->pieces.grow_to(std::min<std::size_t>(count, IOV_MAX));
        if (!owner.read(first, transfer->pieces.data(), transfer->pieces.size() * sizeof(iovec))) {
            transfer.reset();
        }
        return transfer;
    };
    switch (call.number) {
        case SYS_write:
            return whole(SYS_writev, 0);
        case SYS_writev:
            return listed(0, arguments[1], arguments[2]);
        case SYS_sendto:
            return whole(SYS_sendmsg, arguments[3]);
        case SYS_recvfrom:
            return whole(SYS_recvmsg, arguments[3]);
        case SYS_recvmsg:
        case SYS_sendmsg: {
            msghdr message{};
            // Control messages that come with the rest would be lost.
            if (!owner.read(arguments[1], &message, sizeof message) ||
                (call.number == SYS_recvmsg && message.msg_control != nullptr)) {
                return std::nullopt;
            }
            return listed(arguments[2], reinterpret_cast<std::uintptr_t>(message.msg_iov),
                          message.msg_iovlen);
        }
        default:
            return std::nullopt;
    }
}

/// Whether the call would have gone on until all was moved.
bool waits_for_all(int descriptor, const Transfer& transfer) {
    struct stat file {};
    if ((transfer.flags & (MSG_DONTWAIT | MSG_PEEK | MSG_OOB | MSG_FASTOPEN)) != 0 ||
        (system_call(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK) != 0 ||
        system_call(SYS_fstat, descriptor, &file) != 0 || S_ISREG(file.st_mode) ||
        S_ISBLK(file.st_mode)) {
        return false;
    }
    if (transfer.number != SYS_recvmsg) {
        return true;
    }
    int type = 0;
    socklen_t length = sizeof type;
    system_call(SYS_getsockopt, descriptor, SOL_SOCKET, SO_TYPE, &type, &length);
    return (transfer.flags & MSG_WAITALL) != 0 && type == SOCK_STREAM;
}

void drop_first_bytes(Vector<iovec>& pieces, std::uint64_t bytes) {
    for (iovec& piece : pieces) {
        const std::uint64_t dropped = std::min(bytes, piece.iov_len);
        piece = {static_cast<char*>(piece.iov_base) + dropped, piece.iov_len - dropped};
        bytes -= dropped;
    }
    pieces.erase_if([](const iovec& piece) { return piece.iov_len == 0; });
}

}  // namespace

std::optional<Transfer> rest_of_transfer(const SystemCall& call, long result,
                                         const CallOwner& owner) {
    std::optional<Transfer> rest = result > 0 ? transfer_of(call, owner) : std::nullopt;
    if (rest) {
        drop_first_bytes(rest->pieces, static_cast<std::uint64_t>(result));
        if (rest->pieces.empty() || !waits_for_all(owner.descriptor(call.arguments[0]), *rest)) {
            rest.reset();
        }
    }
    return rest;
}

}  // namespace heapscope::native
