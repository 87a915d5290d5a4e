// A seeded generator of runs whose right verdict is known, to measure how often it is missed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "heapscope/analysis/growth/series.h"

namespace heapscope::growth::cases {

/// Sets what a profile would tell about the blocks behind these changes.
void describe_blocks(Track& track);

struct Score {
    std::size_t steady_runs = 0;
    std::size_t false_alarms = 0;  ///< steady runs called growing
    std::size_t undecided = 0;     ///< steady runs called undecided
    std::size_t growing_runs = 0;
    std::size_t misses = 0;       ///< growing runs not called so, or with another site first
    std::size_t wrong_rates = 0;  ///< found, but not with the rate that was put in
    /// How often each kind of site was to blame.
    std::map<std::string, std::size_t> culprits;
};

/// Judges `runs` runs, every other one growing, with step counts spread evenly on a log scale.
Score score_runs(std::uint64_t seed, std::size_t runs, std::size_t fewest_steps,
                 std::size_t most_steps);

}  // namespace heapscope::growth::cases
