#include "heapscope/control/targets.h"

#include <fmt/format.h>
#include <unistd.h>

#include <stdexcept>

#include "heapscope/base/text.h"
#include "heapscope/control/native_socket.h"

namespace heapscope::control {
namespace {

constexpr int loading_polls = 100;
constexpr useconds_t poll_microseconds = 20'000;

bool runs_program(const Process& process, std::string_view name) {
    // A prefix, since the kernel appends " (deleted)" once the program has been installed anew.
    return base_name(executable_of(process.pid)).starts_with(name);
}

bool is_run_command(const Process& process) {
    const std::vector<std::string> arguments = arguments_of(process.pid);
    return arguments.size() > 1 && arguments[1] == "run" && runs_program(process, "heapscope") &&
           !is_profiled(process);
}

std::vector<Process> targets_now(const Process& root, Reach reach) {
    if (reach == Reach::process && is_profiled(root)) {
        return {root};
    }
    std::vector<Process> found = profiled_tree(root.pid);
    if (reach == Reach::process) {
        const bool stands_for_child = is_run_command(root);
        std::erase_if(found, [&](const Process& process) {
            return !stands_for_child || process.parent != root.pid;
        });
    }
    return found;
}

std::string why_not_profiled(const Process& process) {
    if (process.user != geteuid() && executable_of(process.pid).empty()) {
        return fmt::format("process {} belongs to another user", process.pid);
    }
    const std::size_t below = profiled_tree(process.pid).size();
    return fmt::format("process {} ({}) is not running under heapscope{}", process.pid,
                       process.name,
                       below == 0 ? "" : fmt::format("; --tree reaches {} below it", below));
}

}  // namespace

bool is_profiled(const Process& process) {
    return runs_program(process, "heapscope-" HS_VALGRIND_PLATFORM) || is_native(process.pid);
}

std::vector<Process> profiled_tree(pid_t pid) {
    std::vector<Process> tree = descendants_of(pid);
    if (const auto root = read_process(pid)) {
        tree.insert(tree.begin(), *root);
    }
    std::erase_if(tree, [](const Process& process) { return !is_profiled(process); });
    return tree;
}

std::vector<Process> find_targets(pid_t pid, Reach reach) {
    for (int poll = 0;; ++poll) {
        const std::optional<Process> root = read_process(pid);
        if (!root) {
            throw std::runtime_error(why_no_process(pid));
        }
        // Asked first: a launcher that becomes the tool a moment later must not fall between.
        const bool is_loading = is_run_command(*root) || runs_program(*root, "valgrind");
        if (std::vector<Process> found = targets_now(*root, reach); !found.empty()) {
            return found;
        }
        if (!is_loading || poll == loading_polls) {
            throw std::runtime_error(why_not_profiled(*root));
        }
        usleep(poll_microseconds);
    }
}

}  // namespace heapscope::control
