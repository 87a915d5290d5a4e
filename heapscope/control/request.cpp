#include "heapscope/control/request.h"

#include <algorithm>
#include <stdexcept>

#include "heapscope/base/text.h"
#include "heapscope/control/native_socket.h"
#include "heapscope/control/vgdb.h"

namespace heapscope::control {
namespace {

/// The one place that knows how a process is reached.
std::string exchange(const Process& process, const std::string& command,
                     std::chrono::microseconds timeout) {
    if (process.stopped) {
        throw std::runtime_error("it is stopped, and cannot answer until it gets SIGCONT");
    }
    const auto ask = is_native(process.pid) ? ask_through_socket : ask_through_vgdb;
    return ask(process, command, Deadline::clock::now() + timeout);
}

Reply parse_reply(std::string_view text) {
    Reply reply;
    for (std::string_view rest = text; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        const std::string_view key = take_until(line, ':');
        if (!consume(line, " ") || key.find(' ') != std::string_view::npos) {
            continue;  // A warning that the command happened to set off.
        }
        if (key == "error" && line.find("--only-process") != std::string_view::npos) {
            throw LeftOut(std::string(line));
        }
        if (key == "error") {
            throw std::runtime_error(std::string(line));
        }
        reply.emplace_back(key, line);
    }
    if (reply.empty()) {
        throw std::runtime_error("it gave no usable answer: " +
                                 std::string(take_until(text, '\n')));
    }
    return reply;
}

}  // namespace

std::string value_in(const Reply& reply, std::string_view key) {
    const auto found = std::ranges::find(reply, key, &Reply::value_type::first);
    return found == reply.end() ? "" : found->second;
}

Reply send_command(const Process& process, const std::string& command,
                   std::chrono::microseconds timeout) {
    try {
        return parse_reply(exchange(process, command, timeout));
    } catch (const LeftOut&) {
        throw;
    } catch (const std::runtime_error&) {
        // It stops answering a moment before it is gone.
        constexpr std::chrono::milliseconds time_to_end(300);
        if (wait_until(Deadline::clock::now() + time_to_end,
                       [&] { return !read_process(process.pid); })) {
            throw LeftOut("it ended before it answered");
        }
        throw;
    }
}

std::string snapshot_command(std::string_view name) {
    // Valgrind copies a command into a buffer of fixed size.
    constexpr std::size_t longest_name = 4000;
    if (name.size() > longest_name) {
        throw std::runtime_error("a snapshot's name can have at most " +
                                 std::to_string(longest_name) + " bytes");
    }
    return name.empty() ? "request_snapshot" : "request_snapshot " + std::string(name);
}

}  // namespace heapscope::control
