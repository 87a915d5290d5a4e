// `attach --for`, from the attach on.
#pragma once

#include <chrono>
#include <csignal>
#include <set>
#include <string>
#include <vector>

namespace heapscope::cli {

/// What one `attach` has begun.
struct AttachedRun {
    std::string id;
    std::vector<pid_t> pids;
    std::set<std::string> profiles;
    /// Those of the tree that were some other run's.
    std::set<pid_t> profiled_before;
};

class AttachedPeriod {
public:
    /// Make it before the attach. From then on, Ctrl-C only ends the period early.
    AttachedPeriod(std::chrono::microseconds length, std::chrono::microseconds timeout);

    /// Shows the progress, detaches, and prints the verdict. Returns the exit status.
    int see_through(AttachedRun& run) const;

private:
    void wait(AttachedRun& run) const;
    /// Returns whether all have been.
    bool detach(AttachedRun& run) const;

    std::chrono::microseconds length_;
    std::chrono::microseconds timeout_;
    sigset_t ending_signals_{};
};

}  // namespace heapscope::cli
