#include "heapscope/analysis/stack_table.h"

#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {

using profile::Counters;

StackTable::StackTable(const CodeModel& code, std::size_t state, Blocks blocks) {
    const std::vector<Counters> counters = profile::counters_at(code.profile(), state);
    StackCopier copier(code, *this);
    for (std::size_t i = 0; i < counters.size(); ++i) {
        const auto site = static_cast<profile::SiteId>(i);
        if (counters[i] != Counters{} &&
            code.profile().site(site).inherited == (blocks == Blocks::inherited)) {
            entry_of(copier.copy(code.stack_id(site))).counters += counters[i];
        }
    }
}

StackTable::Entry& StackTable::entry_of(StackId stack) {
    entries_.resize(stacks().size(), {stack});
    return entries_[profile::index_of(stack)];
}

void StackTable::merge(const StackTable& other, const std::vector<Place>& places,
                       Counters Entry::*target) {
    StackCopier copier(other, places, *this);
    for (const Entry& entry : other.entries_) {
        Entry& own = entry_of(copier.copy(entry.stack));
        own.*target += entry.counters;
        own.before += entry.before;
    }
}

}  // namespace heapscope::analysis
