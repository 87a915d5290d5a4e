// Recognises the runtimes that keep their objects in mappings of their own. The stack of such a
// mapping shows only which code happened to need more room, so reports give different advice for
// it.
#pragma once

#include "heapscope/analysis/code/model.h"

namespace heapscope::analysis {

enum class ManagedHeap : std::uint8_t { none, python, javascript, java };

/// The heap that a site's mappings belong to, given the bytes and the blocks that it holds.
ManagedHeap managed_heap_of(const CodeModel& code, profile::SiteId site, double bytes,
                            double blocks);

/// Returns the managed heap that has the most bytes mapped at a state.
ManagedHeap largest_managed_heap(const CodeModel& code, std::size_t state);

}  // namespace heapscope::analysis
