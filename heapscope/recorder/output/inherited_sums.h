// Most forked children call `exec` or exit at once, and their parent's stacks would make up nearly
// all of their profiles. So a child's first states have one sum for each thread in place of the
// inherited sites, whose changes are kept in memory. If the child lives on, the sites are put back
// into every state, as if they had always been there.
#pragma once

#include "heapscope/recorder/output/definitions.h"
#include "heapscope/recorder/output/state_encoder.h"
#include "heapscope/recorder/output/thinning.h"

namespace heapscope::recorder {

class InheritedSums {
public:
    InheritedSums(const Sites& sites, Definitions& definitions)
        : sites_(sites), definitions_(definitions) {}

    /// Holds back an inherited site's differences for the next state.
    void add_site(SiteId site, const format::Counters& changes);
    /// Adds their sums to that state. Call it for every state of the profile.
    void add_sums_to(StateEncoder& state);
    bool empty() const { return threads_.empty(); }

    /// Numbers the sites that were held back, so that they get defined.
    void define_sites();
    /// Copies a profile's `records`, which must define those sites, with the sites in place of the
    /// sums. Returns the marks of the copy.
    StateMarks itemize(format::Bytes records, Encoder& out);

private:
    struct Thread {
        std::optional<std::uint32_t> site;
        format::Counters changes;
    };

    template <typename Visit>
    static void read_state(format::Cursor& log, Visit visit);

    const Sites& sites_;
    Definitions& definitions_;
    Vector<Thread> threads_;
    /// Whether a site is one of the sums, indexed by its number in the profile.
    Vector<bool> is_sum_;
    ListEncoder next_state_;
    /// A list of sites and differences for each state.
    Encoder log_;
};

}  // namespace heapscope::recorder
