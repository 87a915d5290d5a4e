#include "heapscope/control/processes.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <fstream>
#include <map>
#include <sstream>

#include "heapscope/base/units.h"
#include "heapscope/launch/announcements.h"

namespace heapscope::control {
namespace {

std::vector<int> numbered_entries(const std::string& folder) {
    std::vector<int> numbers;
    if (DIR* const entries = opendir(folder.c_str())) {
        while (const dirent* entry = readdir(entries)) {
            if (const auto number = parse_count(entry->d_name)) {
                numbers.push_back(static_cast<int>(*number));
            }
        }
        closedir(entries);
    }
    return numbers;
}

std::string link_target(const std::string& path) {
    std::array<char, PATH_MAX> target{};
    const ssize_t length = readlink(path.c_str(), target.data(), target.size());
    return {target.data(), static_cast<std::size_t>(std::max<ssize_t>(length, 0))};
}

/// A descriptor's link has the permissions that it was opened with.
bool is_file_open_for_writing(const std::string& link) {
    struct stat status {};
    return lstat(link.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) != 0 &&
           stat(link.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

std::string proc_path(pid_t pid, std::string_view entry) {
    return "/proc/" + std::to_string(pid) + "/" + std::string(entry);
}

std::vector<pid_t> threads_of(pid_t pid) {
    return numbered_entries(proc_path(pid, "task"));
}

pid_t live_thread_of(pid_t pid) {
    if (link_target(proc_path(pid, "exe")).empty()) {
        for (const pid_t thread : threads_of(pid)) {
            if (thread != pid) {
                return thread;
            }
        }
    }
    return pid;
}

std::string live_proc_path(pid_t pid, std::string_view entry) {
    return proc_path(live_thread_of(pid), entry);
}

std::optional<Process> read_process(pid_t pid) {
    std::map<std::string, std::istringstream> fields;
    std::ifstream status(proc_path(pid, "status"));
    for (std::string key, value; status >> key && status.ignore() && std::getline(status, value);) {
        fields[key].str(value);
    }
    Process process{.name = fields["Name:"].str()};
    char state = 0;
    uid_t real_user = 0;
    uid_t saved_user = 0;
    fields["State:"] >> state;
    fields["Tgid:"] >> process.pid;
    fields["PPid:"] >> process.parent;
    fields["Uid:"] >> real_user >> process.user >> saved_user;
    fields["Gid:"] >> process.group >> process.group;
    int threads = 0;
    fields["Threads:"] >> threads;
    if (state == 0 || (state == 'Z' && threads <= 1) || state == 'X' || process.pid != pid) {
        return std::nullopt;
    }
    process.stopped = state == 'T';
    process.has_other_user = real_user != process.user || saved_user != process.user;
    return process;
}

std::string why_no_process(pid_t pid) {
    std::string cause = "there is no process " + std::to_string(pid);
    std::ifstream status(proc_path(pid, "status"));
    for (std::string word; status >> word;) {
        if (pid_t process = 0; word == "Tgid:" && status >> process && process != pid) {
            cause += "; that is a thread of process " + std::to_string(process);
        }
    }
    return cause;
}

std::vector<Process> descendants_of(pid_t pid) {
    std::multimap<pid_t, Process> by_parent;
    for (const pid_t other : numbered_entries("/proc")) {
        if (const auto process = read_process(other)) {
            by_parent.emplace(process->parent, *process);
        }
    }
    std::vector<Process> found;
    const auto add_children_of = [&](pid_t parent) {
        while (auto child = by_parent.extract(parent)) {
            found.push_back(std::move(child.mapped()));
        }
    };
    add_children_of(pid);
    for (std::size_t next = 0; next < found.size(); ++next) {
        add_children_of(found[next].pid);
    }
    return found;
}

std::string executable_of(pid_t pid) {
    return link_target(live_proc_path(pid, "exe"));
}

std::vector<std::string> arguments_of(pid_t pid) {
    std::vector<std::string> arguments;
    std::ifstream file(proc_path(pid, "cmdline"));
    for (std::string word; std::getline(file, word, '\0');) {
        arguments.push_back(word);
    }
    return arguments;
}

bool is_same_file(const std::string& one, const std::string& other) {
    struct stat first {};
    struct stat second {};
    return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

std::optional<std::string> open_profile_of(pid_t pid) {
    const std::string folder = live_proc_path(pid, "fd/");
    std::vector<int> descriptors = numbered_entries(folder);
    // The profiler keeps its files above the program's, of which a server has thousands.
    std::sort(descriptors.rbegin(), descriptors.rend());
    for (const int descriptor : descriptors) {
        const std::string link = folder + std::to_string(descriptor);
        if (is_file_open_for_writing(link) && launch::is_profile(link)) {
            return link_target(link);
        }
    }
    return std::nullopt;
}

}  // namespace heapscope::control
