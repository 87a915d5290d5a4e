// What the recorder's tests compare in its files.
#pragma once

#include <map>

#include "heapscope/profile/read.h"
#include "heapscope/profile/timeline.h"

namespace heapscope::recorder {

/// Live bytes by the address of the allocating frame.
using Heap = std::map<std::uint64_t, std::int64_t>;

inline profile::Profile parse(const std::string& content) {
    return profile::read_source(profile::open_bytes(content), "file");
}

inline Heap heap_at(const profile::Profile& file, std::size_t state) {
    Heap heap;
    const std::vector<format::Counters> counters = profile::counters_at(file, state);
    for (std::size_t site = 0; site < counters.size(); ++site) {
        if (const std::int64_t bytes = counters[site][format::Counter::live_bytes]) {
            const profile::FrameId frame = file.stacks[file.sites[site].stack][0];
            heap[file.frames[profile::index_of(frame)].address] += bytes;
        }
    }
    return heap;
}

inline std::vector<Heap> requested_heaps(const profile::Profile& file) {
    std::vector<Heap> heaps;
    for (const std::size_t state : file.snapshots) {
        if (file.states[state].is_requested()) {
            heaps.push_back(heap_at(file, state));
        }
    }
    return heaps;
}

}  // namespace heapscope::recorder
