// Combines the curves of many processes. Its memory grows with the number of steps plus the number
// of processes, and not with their product.
#pragma once

#include "heapscope/analysis/plot.h"

namespace heapscope::analysis {

/// The curves of one process.
struct Curves {
    Curves(const profile::Profile& profile, const std::optional<std::string>& series);

    std::map<std::string, std::vector<std::int64_t>> bytes_by_series;
    /// A thinned curve over microseconds since 1970. It is empty if the file has no wall clock.
    std::vector<PlotPoint> by_wall_clock;
};

/// The sizes of several processes at one moment. Processes are numbered by the caller.
struct Spread {
    std::size_t count = 0;
    double sum = 0;  ///< exact up to 8 PiB
    std::int64_t least = 0;
    std::int64_t most = 0;
    std::size_t least_process = 0;
    std::size_t most_process = 0;

    void add(std::int64_t bytes, std::size_t process);
    double mean() const { return sum / static_cast<double>(count); }
    std::int64_t rounded_mean() const;
};

struct Outlier {
    std::size_t process = 0;
    std::int64_t bytes = 0;
    double mean_of_others = 0;
};

/// The process furthest from the mean; nothing if they are all equal.
std::optional<Outlier> outlier_of(const Spread& spread);

struct StepSpreads {
    std::string series;
    std::vector<Spread> steps;  ///< never empty

    std::size_t processes() const { return steps.front().count; }
    /// The last step that every process reached.
    std::size_t last_common_step() const;
};

class Lineup {
public:
    void add(const Curves& curves, std::size_t process);

    /// The named series, or by default that with the most snapshots in all; null if there is none.
    const StepSpreads* series(const std::optional<std::string>& name) const;

    /// The sum of the processes over wall-clock time. It has no layers if any process lacks a
    /// clock.
    Plot sum_plot() const;

private:
    std::map<std::string, StepSpreads> series_;
    std::vector<PlotPoint> wall_clock_changes_;
    bool lacks_wall_clock_ = false;
};

/// The least, the mean and the most, step by step.
Plot plot_of(const StepSpreads& spreads);

}  // namespace heapscope::analysis
