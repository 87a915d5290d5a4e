// vgdb wakes an idle process with ptrace, and the process does not survive vgdb's death in the
// middle of that. So vgdb runs where no Ctrl-C reaches it, and is left to finish when we give up.
#include "heapscope/control/vgdb.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include "heapscope/control/descriptor.h"
#include "heapscope/control/vgdb_channel.h"
#include "heapscope/launch/installation.h"
#include "heapscope/launch/supervise.h"

namespace heapscope::control {
namespace {

VgdbChannel await_channel(pid_t pid, Deadline deadline) {
    std::optional<VgdbChannel> channel;
    wait_until(std::min(deadline, Deadline::clock::now() + longest_start_up), [&] {
        channel = find_channel(pid);
        return channel.has_value();
    });
    if (!channel) {
        throw std::runtime_error(
            "it takes no commands: it is still starting, runs with --vgdb=no, was forked without "
            "--trace-children=yes, or is in another container");
    }
    usleep(short_pause_microseconds);  // The FIFOs are made just after the file that we saw.
    return *channel;
}

std::string text_of(const Descriptor& file) {
    std::string text;
    std::getline(std::ifstream(fmt::format("/proc/self/fd/{}", file.get())), text, '\0');
    return text;
}

/// What vgdb printed after its own "sending command" line, as one line.
std::string complaint_in(const Descriptor& errors) {
    std::string text = text_of(errors);
    if (text.starts_with("sending command")) {
        text.erase(0, text.find('\n') + 1);
    }
    std::replace(text.begin(), text.end(), '\n', ' ');
    return text;
}

[[noreturn]] void become_vgdb(const VgdbChannel& channel, const Process& process,
                              const std::string& command) {
    setsid();
    setenv("LOGNAME", channel.user.c_str(), 1);
    setenv("HOST", channel.host.c_str(), 1);
    // The process answers only a vgdb that it may signal, which depends on vgdb's real user.
    if (process.user != getuid() && setreuid(process.user, geteuid()) != 0) {
        std::perror("cannot take the process's user");
        _exit(2);
    }
    launch::execute({launch::vgdb_path(), fmt::format("--pid={}", process.pid),
                     "--vgdb-prefix=" + channel.prefix, "--max-invoke-ms=20", "-c", command});
}

}  // namespace

std::string ask_through_vgdb(const Process& process, const std::string& command,
                             Deadline deadline) {
    const VgdbChannel channel = await_channel(process.pid, deadline);
    prepare_channel(channel, process);

    // A process takes one vgdb at a time. vgdb inherits the lock, so it holds for as long as
    // needed.
    const Descriptor turn(open(channel.shared_file.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    const Descriptor output(memfd_create("vgdb-output", MFD_CLOEXEC));
    const Descriptor errors(memfd_create("vgdb-errors", MFD_CLOEXEC));
    if (!turn.is_open() || !output.is_open() || !errors.is_open()) {
        throw std::system_error(errno, std::generic_category(),
                                "cannot open " + channel.shared_file);
    }
    if (!wait_until(deadline, [&] { return flock(turn.get(), LOCK_EX | LOCK_NB) == 0; })) {
        throw std::runtime_error("it has yet to answer an earlier command");
    }

    const pid_t vgdb = fork();
    if (vgdb < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start vgdb");
    }
    if (vgdb == 0) {
        dup2(output.get(), STDOUT_FILENO);
        dup2(errors.get(), STDERR_FILENO);
        become_vgdb(channel, process, command);
    }
    // Until it has left our process group, whatever ends that group would lose the command.
    wait_until(Deadline::clock::now() + longest_start_up, [&] { return getsid(vgdb) == vgdb; });
    int status = 0;
    if (!wait_until(deadline, [&] { return waitpid(vgdb, &status, WNOHANG) != 0; })) {
        throw std::runtime_error(
            "it did not answer in time, and will carry the command out when it next runs. Waking "
            "an idle process needs ptrace. " +
            complaint_in(errors));
    }
    std::string answer = text_of(output);
    if (answer.empty()) {
        throw std::runtime_error("vgdb failed: " + complaint_in(errors));
    }
    return answer;
}

}  // namespace heapscope::control
