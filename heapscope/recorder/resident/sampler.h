// The kernel reports the resident size of the whole process. The program's size is that minus the
// profiler's share, which is found by looking up each page of the profiler's memory. That is far
// slower, so it is done within a budget; docs/resident.md has the rules.
#pragma once

#include <optional>

#include "heapscope/format/state.h"
#include "heapscope/recorder/resident/page_map.h"

namespace heapscope::recorder {

/// From `/proc/self/status`, for the whole process.
struct MemoryUse {
    std::int64_t mapped_bytes = 0;
    std::int64_t resident_bytes = 0;
    std::int64_t anonymous_bytes = 0;  ///< of the resident ones
    std::int64_t peak_resident_bytes = 0;

    friend bool operator==(const MemoryUse&, const MemoryUse&) = default;
};

/// How much of the system's figures a state wants.
enum class Measure : std::uint8_t {
    nothing,
    /// All of them if that takes a small part of the time, or else none.
    if_cheap,
    /// Those of the whole process, and the profiler's share if that is cheap or the peak rises.
    process,
    /// All of them, unless that takes a large part of the time.
    step,
    everything,
};

class ResidentSampler {
public:
    /// Call at the beginning of the process, and again in a forked child. Later it may have lost
    /// the right to open its files in `/proc`.
    void restart();

    std::optional<MemoryUse> memory_use();
    /// Whether the resident size has moved since the program's share was last measured.
    bool has_moved();

    /// Call this for each state, with how far the whole heap is below its peak, and how much has
    /// been unmapped since the state before.
    void note_fall(std::int64_t heap_bytes, std::int64_t unmapped_bytes) {
        heap_fall_bytes_ = heap_bytes;
        unmapped_bytes_ += unmapped_bytes;
    }
    /// Brings the gauges up to date as far as it is wanted, and returns the state's flags for them.
    std::uint64_t measure(Measure wanted, std::uint64_t wall_us);
    /// The last measurements. A state that repeats them takes no space for them.
    const format::Gauges& gauges() const { return gauges_; }

    PageMap page_map;

private:
    struct Share {
        std::int64_t bytes = 0;
        std::int64_t file_bytes = 0;
    };

    bool can_afford(Measure wanted, std::uint64_t wall_us) const;
    bool is_far_higher(const MemoryUse& use) const;
    bool measure_program(const MemoryUse& use);
    std::optional<Share> measure_share();
    void raise_peak(const MemoryUse& use, std::int64_t earlier_share_bytes);

    ProcFile status_{"/proc/self/status"};
    TextBuffer text_;
    Vector<host::OwnRange> own_ranges_;
    format::Gauges gauges_;

    std::int64_t heap_fall_bytes_ = 0;
    std::int64_t unmapped_bytes_ = 0;

    // As of the last measurement of the share.
    MemoryUse last_use_;
    Share share_;
    std::uint64_t released_bytes_ = 0;
    std::uint64_t last_us_ = 0;
    std::uint64_t last_cost_us_ = 0;
    std::uint64_t total_cost_us_ = 0;
    std::int64_t possible_peak_bytes_ = 0;
};

}  // namespace heapscope::recorder
