#pragma once

#include "heapscope/recorder/accounts/frees.h"
#include "heapscope/recorder/output/encoder.h"

namespace heapscope::recorder {

/// Builds one state record at a time.
class StateEncoder {
public:
    void add_site(std::uint32_t site, const format::Counters& changes) {
        sites_.add_item().sint(site - last_site_).fields(changes);
        last_site_ = site;
    }

    /// Uses up `frees`, whose sites must have their numbers in the file.
    void finish(const format::StateHead& head, std::uint32_t epoch, Frees& frees, Encoder& out);
    /// The same, with lists of frees that are encoded already.
    void finish(const format::StateHead& head, format::Bytes frees, Encoder& out);

private:
    Encoder& encode_up_to_frees(const format::StateHead& head);
    void encode_frees(std::uint32_t epoch, Frees& frees);
    void encode_cohorts(std::uint32_t epoch, WordMap<format::CohortFrees>& cohorts);

    ListEncoder sites_;
    ListEncoder items_;
    Encoder payload_;
    std::int64_t last_site_ = 0;
};

}  // namespace heapscope::recorder
