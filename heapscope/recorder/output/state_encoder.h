#pragma once

#include "heapscope/recorder/accounts/frees.h"
#include "heapscope/recorder/output/encoder.h"

namespace heapscope::recorder {

/// A list of sites with their fields.
class SiteListEncoder {
public:
    template <typename Key>
    void add(std::uint32_t site, const format::Fields<Key>& fields) {
        list_.add_item().sint(site - last_site_).fields(fields);
        last_site_ = site;
    }

    bool empty() const { return list_.empty(); }

    Encoder& move_to(Encoder& out) {
        list_.move_to(out);
        last_site_ = 0;
        return out;
    }

private:
    ListEncoder list_;
    std::int64_t last_site_ = 0;
};

/// Builds one state record at a time, with the record of mappings that goes before it.
class StateEncoder {
public:
    void add_site(std::uint32_t site, const format::Counters& changes) {
        changes_.add(site, changes);
    }
    void add_mapping_site(std::uint32_t site, const format::Counters& changes) {
        mapping_changes_.add(site, changes);
    }

    /// Uses up `frees`, whose sites must have their numbers in the file.
    void finish(const format::StateHead& head, std::uint32_t epoch, Frees& frees, Encoder& out);
    /// The same, with lists of frees that are encoded already.
    void finish(const format::StateHead& head, format::Bytes frees, Encoder& out);

private:
    Encoder& encode_up_to_frees(const format::StateHead& head);
    void encode_frees(std::uint32_t epoch, Frees& frees);
    void encode_cohorts(std::uint32_t epoch, WordMap<format::CohortFrees>& cohorts);

    SiteListEncoder changes_;
    SiteListEncoder mapping_changes_;
    ListEncoder sites_;
    ListEncoder items_;
    Encoder payload_;
};

}  // namespace heapscope::recorder
