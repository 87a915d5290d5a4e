#pragma once

#include "heapscope/base/hash_index.h"
#include "heapscope/format/frees.h"

namespace heapscope::recorder {

/// What is known of the blocks freed since the last state, beyond their sites' counters.
struct Frees {
    void add(const format::CohortFrees& frees) {
        format::CohortFrees& sum =
            by_cohort[frees.site << 37 | std::uint64_t{frees.cohort.width_bits} << 32 |
                      frees.cohort.first];
        sum = {frees.site, frees.cohort, sum.blocks + frees.blocks, sum.bytes + frees.bytes};
    }
    void add(const format::UnrecordedTally& tally);
    void add(const format::CallerFrees& frees);
    void add(const format::PreexistingFrees& frees);
    void add(const Frees& other);
    void clear();

    WordMap<format::UnrecordedTally> by_size;
    WordMap<format::CohortFrees> by_cohort;
    WordMap<format::CallerFrees> by_caller;
    WordMap<format::PreexistingFrees> preexisting;
};

}  // namespace heapscope::recorder
