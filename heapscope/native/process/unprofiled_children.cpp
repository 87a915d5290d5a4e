#include "heapscope/native/process/unprofiled_children.h"

#include <fcntl.h>

#include "heapscope/native/session.h"
#include "heapscope/native/session_use.h"
#include "heapscope/native/system.h"
#include "heapscope/protocol/preloading.h"
#include "heapscope/recorder/advice.h"

namespace heapscope::native {
namespace {

constinit OncePerSession note;
protocol::PathBuffer noted_path;
/// It is stored after the path, and so publishes that to the thread that reports it.
std::atomic<const char*> noted_fact = nullptr;

using Link = std::array<char, 32>;

Link link_to(unsigned descriptor) {
    Link link{"/proc/self/fd/"};
    char* const number = std::ranges::find(link, '\0');
    char* end = number;
    do {
        *end++ = static_cast<char>('0' + descriptor % 10);
    } while ((descriptor /= 10) != 0);
    std::reverse(number, end);
    return link;
}

/// `locate` fills in the program's path, and tells whether there is one.
template <typename Locate>
void check_program(Locate locate) {
    const SessionUse use;
    if (!is_counting() || !the_settings->trace_children || note.is_spent()) {
        return;
    }
    const KeptErrno kept;
    // The path is not on the stack, since a crash handler may call `exec` with little stack left.
    const long page = map_anonymous(sizeof noted_path);
    if (page < 0) {
        return;
    }
    auto& path = *reinterpret_cast<protocol::PathBuffer*>(page);
    if (locate(path) && recorder::is_wanted_child(the_settings->options, path.data())) {
        const protocol::Obstacle* obstacle = protocol::obstacle_to_preloading(path);
        const char* fact =
            obstacle != nullptr ? obstacle->fact : recorder::obstacle_to_writing(the_recorder());
        if (fact != nullptr && note.take()) {
            noted_path = path;
            noted_fact = fact;
        }
    }
    system_call(SYS_munmap, page, sizeof noted_path);
}

}  // namespace

void check_before_execve(const char* path) {
    check_before_execveat(AT_FDCWD, path);
}

void check_before_execvp(const char* name) {
    check_program([&](protocol::PathBuffer& path) { return protocol::find_program(name, path); });
}

void check_before_execveat(int folder, const char* path) {
    check_program([&](protocol::PathBuffer& whole) {
        // A bad pointer must make `exec` fail with EFAULT, and not crash here.
        if (!host::is_readable(reinterpret_cast<std::uintptr_t>(path))) {
            return false;
        }
        const bool is_in_folder = folder != AT_FDCWD && *path != '/';
        const Link link = is_in_folder ? link_to(static_cast<unsigned>(folder)) : Link{};
        return protocol::join_path(whole, link.data(), path) &&
               protocol::is_executable_file(whole.data());
    });
}

void report_unprofiled_child() {
    if (const char* fact = noted_fact.exchange(nullptr)) {
        recorder::warn_of_unprofiled_child(the_recorder(), noted_path.data(), fact);
    }
}

}  // namespace heapscope::native
