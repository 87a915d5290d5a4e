#include "heapscope/watch/list.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/control/request.h"
#include "heapscope/report/text.h"

namespace heapscope::watch {
namespace {

/// This is short, because the screen is frozen while a command is sent.
constexpr std::chrono::seconds key_timeout{5};

std::int64_t unix_us() {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace

WatchList::WatchList(Finder find_profiles, analysis::CodeRules rules)
    : find_profiles_(std::move(find_profiles)), rules_(std::move(rules)) {}

void WatchList::add_new_processes() {
    for (const std::string& path : find_profiles_()) {
        if (seen_paths_.insert(path).second) {
            processes_.push_back(std::make_unique<WatchedProcess>(path, rules_));
        }
    }
}

void WatchList::refresh() {
    add_new_processes();
    if (!is_over()) {
        std::erase_if(processes_, [](const auto& process) { return process->is_over(); });
    }
    now_unix_us_ = 0;
    for (const auto& process : processes_) {
        process->refresh();
        now_unix_us_ = std::max(now_unix_us_, process->last_state_unix_us());
    }
    // The profile that follows an exec may have been opened since the search above.
    if (const std::size_t known = processes_.size(); known != 0 && is_over()) {
        add_new_processes();
        if (processes_.size() != known) {
            refresh();
        }
    }
    if (!is_over()) {
        now_unix_us_ = std::max(now_unix_us_, unix_us());
    }
}

std::vector<const WatchedProcess*> WatchList::processes() const {
    std::vector<const WatchedProcess*> named;
    for (const auto& process : processes_) {
        if (process->profile().process.pid) {  // Else its first record is yet to be written.
            named.push_back(process.get());
        }
    }
    return named;
}

bool WatchList::is_over() const {
    return std::ranges::all_of(processes_, [](const auto& process) { return process->is_over(); });
}

std::string WatchList::send_to_all(const std::string& command, std::string_view done) const {
    std::int64_t reached = 0;
    std::string failure;
    for (const auto& watched : processes_) {
        const std::optional<control::Process> process = watched->writer();
        if (!process) {
            continue;
        }
        try {
            control::send_command(*process, command, key_timeout);
            ++reached;
        } catch (const std::runtime_error& error) {
            failure = fmt::format("process {}: {}", process->pid, error.what());
        }
    }
    if (reached == 0) {
        return failure.empty() ? "no process of yours is running on this host" : failure;
    }
    return fmt::format("{} in {}{}{}", done, report::format_count(reached, "process", "processes"),
                       failure.empty() ? "" : "; ", failure);
}

}  // namespace heapscope::watch
