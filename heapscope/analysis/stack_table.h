#pragma once

#include "heapscope/analysis/code/model.h"

namespace heapscope::analysis {

/// The counters of each call stack at one moment, or at two. The stacks of several threads and
/// processes add up. A table holds one kind of memory, and only what was recorded.
class StackTable : public StackIndex {
public:
    struct Entry {
        StackId stack{};
        profile::Counters counters;
        profile::Counters before;  ///< in a comparison
    };

    enum class Blocks : std::uint8_t { own, inherited };

    StackTable() = default;
    StackTable(const CodeModel& code, std::size_t state, Blocks blocks = Blocks::own,
               profile::MemoryKind kind = profile::MemoryKind::heap);

    void add(const StackTable& other) { merge(other, other.places(), &Entry::counters); }
    /// Adds the counters of `other` as `before`. `places` stand in for its own, one for one.
    void add_before(const StackTable& other, const std::vector<Place>& places) {
        merge(other, places, &Entry::before);
    }

    /// One for each stack, in their order.
    const std::vector<Entry>& entries() const { return entries_; }

private:
    Entry& entry_of(StackId stack);
    void merge(const StackTable& other, const std::vector<Place>& places,
               profile::Counters Entry::*target);

    std::vector<Entry> entries_;
};

}  // namespace heapscope::analysis
