#include "heapscope/analysis/stack_table.h"

#include <fmt/core.h>

#include "heapscope/analysis/names.h"
#include "heapscope/analysis/numbered_stacks.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::analysis {

using profile::Counters;
using profile::index_of;

StackTable::StackTable(const profile::Profile& profile, std::size_t state,
                       const std::vector<std::string>& alloc_fns, Blocks blocks) {
    const std::vector<Counters> counters = profile::counters_at(profile, state);
    NumberedStacks<PlaceId> stacks(Attribution(profile, alloc_fns));
    std::vector<PlaceId> ids;
    for (std::size_t i = 0; i < counters.size(); ++i) {
        if (counters[i] == Counters{} ||
            profile.sites[i].inherited != (blocks == Blocks::inherited)) {
            continue;
        }
        const std::size_t origin =
            stacks.stack_of(static_cast<profile::SiteId>(i), ids,
                            [&](const Place& place) { return intern(place); });
        entry_of(ids, origin).counters += counters[i];
    }
}

void StackTable::add(const StackTable& other) {
    merge(other, {}, &Entry::counters);
}

void StackTable::add_before(const StackTable& other, const std::vector<Counterpart>& counterparts) {
    merge(other, counterparts, &Entry::before);
}

CallStack StackTable::stack_of(const Entry& entry) const {
    CallStack stack{.origin = entry.origin};
    for (const PlaceId id : entry.places) {
        stack.places.push_back(place(id));
    }
    return stack;
}

PlaceId StackTable::intern(const Place& place, bool gone) {
    // Addresses differ between processes, so they count only where there is nothing else.
    const auto [entry, is_new] = place_ids_.try_emplace(
        fmt::format("{1}{0}{2}{0}{3}{0}{4} {5} {6}", '\0', without_clone_suffix(place.function),
                    place.file, place.object, place.line,
                    place.function.empty() ? place.address : 0, gone),
        static_cast<PlaceId>(places_.size()));
    if (is_new) {
        places_.push_back(place);
        gone_.push_back(gone);
        places_.back().function = without_clone_suffix(place.function);
    }
    return entry->second;
}

StackTable::Entry& StackTable::entry_of(const std::vector<PlaceId>& places, std::size_t origin) {
    const auto [position, is_new] = entry_positions_.try_emplace(key_of(places), entries_.size());
    if (is_new) {
        entries_.push_back({places, origin});
    }
    return entries_[position->second];
}

void StackTable::merge(const StackTable& other, const std::vector<Counterpart>& counterparts,
                       Counters Entry::*target) {
    std::vector<PlaceId> own_ids;
    for (std::size_t i = 0; i < other.places_.size(); ++i) {
        own_ids.push_back(counterparts.empty()
                              ? intern(other.places_[i])
                              : intern(counterparts[i].place, counterparts[i].gone));
    }
    std::vector<PlaceId> ids;
    for (const Entry& entry : other.entries_) {
        ids.clear();
        for (const PlaceId id : entry.places) {
            ids.push_back(own_ids[index_of(id)]);
        }
        Entry& own = entry_of(ids, entry.origin);
        own.*target += entry.counters;
        own.before += entry.before;
    }
}

}  // namespace heapscope::analysis
