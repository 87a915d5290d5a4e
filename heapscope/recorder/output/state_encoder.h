#pragma once

#include "heapscope/format/frees.h"
#include "heapscope/recorder/output/encoder.h"

namespace heapscope::recorder {

/// What is known of the blocks freed since the last state, beyond their sites' counters.
class Frees {
public:
    /// `frees.site` may be in another numbering than the file's, until `renumber_sites`.
    void add(const format::CohortFrees& frees) {
        format::CohortFrees& sum =
            by_cohort_[frees.site << 37 | std::uint64_t{frees.cohort.width_bits} << 32 |
                       frees.cohort.first];
        sum = {frees.site, frees.cohort, sum.blocks + frees.blocks, sum.bytes + frees.bytes};
    }
    void add(const format::UnrecordedTally& tally);
    void add(const format::CallerFrees& frees);

    /// Writes the end of a state record at `epoch`, and forgets all.
    void move_to(Encoder& out, std::uint32_t epoch);
    template <typename NumberOf>
    void renumber_sites(NumberOf number_of) {
        for (auto& entry : by_cohort_) {
            entry.value.site = number_of(entry.value.site);
        }
    }
    void clear();

private:
    void encode_cohorts(Encoder& out, std::uint32_t epoch);

    WordMap<format::UnrecordedTally> by_size_;
    WordMap<format::CohortFrees> by_cohort_;
    WordMap<format::CallerFrees> by_caller_;
    ListEncoder sites_;
    ListEncoder items_;
};

/// Builds one state record at a time.
class StateEncoder {
public:
    void add_site(std::uint32_t site, const format::Counters& changes) {
        sites_.add_item().sint(site - last_site_).fields(changes);
        last_site_ = site;
    }

    void finish(const format::StateHead& head, std::uint32_t epoch, Frees& frees, Encoder& out);
    /// The same, with lists of frees that are encoded already.
    void finish(const format::StateHead& head, format::Bytes frees, Encoder& out);

private:
    Encoder& encode_up_to_frees(const format::StateHead& head);

    ListEncoder sites_;
    Encoder payload_;
    std::int64_t last_site_ = 0;
};

}  // namespace heapscope::recorder
