#include "heapscope/analysis/stack_table.h"

#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {

using profile::Counters;

StackTable::StackTable(const CodeModel& code, std::size_t state, Blocks blocks,
                       profile::MemoryKind kind) {
    const std::vector<Counters> counters =
        kind == profile::MemoryKind::heap ? profile::counters_at(code.profile(), state)
                                          : profile::mapping_counters_at(code.profile(), state);
    StackCopier copier(code, *this);
    for (std::size_t i = 0; i < counters.size(); ++i) {
        const auto site = static_cast<profile::SiteId>(i);
        const profile::Site& about = code.profile().site(site);
        if (counters[i] != Counters{} && about.kind == kind && !about.unrecorded &&
            about.inherited == (blocks == Blocks::inherited)) {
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
