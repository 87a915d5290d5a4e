// In which part of a process, and at which lines, the resident size rises.
#pragma once

#include "heapscope/analysis/code/managed_heap.h"
#include "heapscope/analysis/growth/span.h"

namespace heapscope::growth {

struct Measurement {
    std::size_t state = 0;
    double position = 0;
};

/// In order, and at least two.
using Measurements = std::vector<Measurement>;

/// The slope of the least-squares line. Unlike the rates of the trend tests, such slopes add up.
double fitted_rate(const profile::Profile& profile, const Measurements& measurements,
                   std::int64_t (*value_of)(const profile::State&));

enum class Part : std::uint8_t {
    heap,
    allocator,
    mappings,
    stacks,
    files,
    other,
    // Without an inspection, two cases cannot be narrowed down to one part.
    /// More is resident than all blocks, mappings and stacks hold, so it is `allocator` or `other`.
    beyond_blocks,
    /// Any part but `files`, including older blocks or mappings that are touched only now. After an
    /// attach, even an inspection cannot narrow this down.
    anonymous,
};

/// Returns the name in JSON, which is empty for the last two values.
std::string_view part_name(Part part);

struct ResidentLine {
    analysis::CallStack stack;
    profile::MemoryKind kind = profile::MemoryKind::heap;
    std::int64_t resident_bytes = 0;
    std::int64_t pinned_bytes = 0;
};

struct AllocatorShare {
    std::int64_t releasable_bytes = 0;
    std::int64_t pinned_bytes = 0;
};

/// With two inspections, the bytes are the gains between them. With one, they are its sizes.
struct ResidentRise {
    Part part = Part::anonymous;  ///< the one that gains most
    std::size_t inspections = 0;  ///< how many this rests on: 0, 1 or 2
    /// The blocks, mappings or stacks of that part grow enough in size to account for the rise.
    bool follows_sizes = false;
    analysis::ManagedHeap managed_heap = analysis::ManagedHeap::none;
    std::vector<std::pair<Part, std::int64_t>> parts;  ///< largest first
    /// Of the allocator's part, if the inspections can tell.
    std::optional<AllocatorShare> allocator;
    std::vector<ResidentLine> lines;  ///< largest first
};

/// `recent` are the measurements over which it rises. Only inspections in `range` are used.
ResidentRise explain_rise(const analysis::CodeModel& code, StateRange range,
                          const Measurements& recent);

}  // namespace heapscope::growth
