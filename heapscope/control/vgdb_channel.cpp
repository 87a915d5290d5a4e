#include "heapscope/control/vgdb_channel.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <stdexcept>

#include "heapscope/base/text.h"
#include "heapscope/control/descriptor.h"

namespace heapscope::control {
namespace {

/// `path` is the prefix, then `middle`, then USER-on-HOST.
VgdbChannel parse_shared_file(std::string_view path, std::string_view middle) {
    if (path.ends_with(" (deleted)")) {
        throw std::runtime_error(fmt::format(
            "Valgrind's files in {} were removed; next time, move them with --vgdb-prefix",
            folder_of(path)));
    }
    const std::size_t mark = path.rfind(middle);
    const std::string_view rest = without_first(path, mark + middle.size());
    const std::string_view user = first_chars(rest, rest.find("-on-"));
    return {std::string(first_chars(path, mark)), std::string(user),
            std::string(without_first(rest, user.size() + 4)), std::string(path)};
}

/// Whether the process's user may go through the folders above `path`.
bool can_be_found_by(const Process& process, const std::string& path) {
    setfsgid(process.group);
    setfsuid(process.user);
    struct stat status {};
    const bool found = stat(path.c_str(), &status) == 0;
    setfsuid(geteuid());
    setfsgid(getegid());
    return found;
}

void prepare_fifo(const std::string& path, const Process& process) {
    if (!is_same_file(path, proc_path(process.pid, "root") + path) ||
        !can_be_found_by(process, path)) {
        throw std::runtime_error(fmt::format(
            "it cannot reach {} any more (chroot, a private /tmp, or a folder closed to its user); "
            "use --dump-trigger or --snapshot-every",
            path));
    }
    // Checked and changed through one descriptor, since the folder is open to everyone.
    const Descriptor fifo(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    if (fstat(fifo.get(), &status) != 0 || !S_ISFIFO(status.st_mode) || status.st_nlink != 1) {
        throw std::runtime_error(fmt::format("{} is not Valgrind's FIFO", path));
    }
    if (process.user == 0 || status.st_uid == process.user) {
        return;
    }
    if (process.has_other_user) {
        // Whoever may write to the FIFO would get the rights that the process has put aside.
        throw std::runtime_error("it has changed its user only for the time being; try later");
    }
    if (fchownat(fifo.get(), "", process.user, process.group, AT_EMPTY_PATH) != 0) {
        throw std::runtime_error(fmt::format("it has changed its user, and {} cannot follow: {}",
                                             path, std::strerror(errno)));
    }
}

}  // namespace

std::optional<VgdbChannel> find_channel(pid_t pid) {
    std::ifstream maps(proc_path(pid, "maps"));
    if (!maps) {
        throw std::runtime_error(fmt::format("it cannot be inspected: {}", std::strerror(errno)));
    }
    // A forked child still maps its ancestors' files, so only one with its own pid will do.
    const std::string own = fmt::format("-shared-mem-vgdb-{}-by-", pid);
    for (std::string line; std::getline(maps, line);) {
        if (line.find(own) != std::string::npos) {
            return parse_shared_file(without_first(line, line.find('/')), own);
        }
    }
    return std::nullopt;
}

void prepare_channel(const VgdbChannel& channel, const Process& process) {
    for (const char* direction : {"from-vgdb-to", "to-vgdb-from"}) {
        prepare_fifo(fmt::format("{}-{}-{}-by-{}-on-{}", channel.prefix, direction, process.pid,
                                 channel.user, channel.host),
                     process);
    }
}

}  // namespace heapscope::control
