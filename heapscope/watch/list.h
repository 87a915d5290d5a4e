// The processes that `watch` shows, as they come and go.
#pragma once

#include <functional>
#include <set>

#include "heapscope/watch/watched_process.h"

namespace heapscope::watch {

class WatchList {
public:
    /// Gives the paths of the profiles to show at this moment.
    using Finder = std::function<std::vector<std::string>()>;

    WatchList(Finder find_profiles, analysis::CodeRules rules);

    /// Adds new processes and reads what has been appended. A process that has ended is shown once
    /// more and then dropped, unless all have ended.
    void refresh();

    std::vector<const WatchedProcess*> processes() const;
    bool is_over() const;

    /// The present, or the last state's moment once all processes have ended.
    std::int64_t now_unix_us() const { return now_unix_us_; }

    /// Sends a monitor command to each running process, and says in a line how that went.
    std::string send_to_all(const std::string& command, std::string_view done) const;

private:
    void add_new_processes();

    Finder find_profiles_;
    analysis::CodeRules rules_;
    std::set<std::string> seen_paths_;
    std::vector<std::unique_ptr<WatchedProcess>> processes_;
    std::int64_t now_unix_us_ = 0;
};

}  // namespace heapscope::watch
