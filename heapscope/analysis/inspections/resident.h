// What one process's resident size consists of. docs/resident.md defines the parts.
#pragma once

#include "heapscope/analysis/inspections/choice.h"
#include "heapscope/analysis/inspections/line_uses.h"

namespace heapscope::analysis {

struct ResidentQuery {
    std::optional<std::string> at;  ///< see `select_inspection`
    std::size_t most_sites = SIZE_MAX;
    /// Whether to list the sites by their requested bytes if there is no inspection.
    bool lists_uninspected_sites = true;
};

/// The resident size and its parts. Unknown figures are missing, and without an inspection most
/// are.
struct Residency {
    using Bytes = std::optional<std::int64_t>;

    profile::Process process;
    std::string path;
    profile::Capabilities has;
    std::optional<std::uint32_t> only_thread;

    std::optional<InspectionMoment> inspection;
    std::size_t inspections = 0;
    std::string why_not_inspected;  ///< if the run said so
    /// The inspection's, or else the selected state, or else that with the largest resident size.
    std::optional<Moment> moment;
    bool was_ever_measured = false;
    std::string allocator;

    /// The resident size without the profiler's share.
    Bytes program_bytes;
    Bytes peak_program_bytes;  ///< over the whole run
    Bytes resident_bytes, swapped_bytes, reserved_bytes;
    /// The parts, which add up to `resident_bytes`.
    Bytes heap, allocator_bytes, mappings, stacks, files, profiler, other;
    /// After an attach, these stand in for `heap`, `allocator_bytes`, `mappings` and `other`: the
    /// blocks and mappings that the profiler has seen, and all the rest.
    Bytes new_heap, new_mappings, unknown;
    /// These add up to `allocator_bytes`.
    Bytes overhead, pinned, releasable, allocator_rest;
    /// What the program has asked for, resident or not.
    Bytes asked_heap, asked_mappings, asked_stacks;

    /// Those that keep the most memory resident come first.
    std::vector<ListedLine> sites;
    /// The few sites that pin the most free memory, even if they are not in `sites`.
    std::vector<ListedLine> pinning_sites;
    std::size_t unlisted_sites = 0;
    format::SiteUses unlisted;
    format::SiteUses ignored;

    /// Whether the allocator holds enough free memory to be worth a look.
    bool has_much_free_memory() const;
    /// Whether the program was much larger at another time.
    bool is_far_below_peak() const;
    /// For choosing the largest of several processes.
    std::pair<bool, std::int64_t> weight() const;
};

/// Throws `Error` if the selector names nothing.
Residency residency_of(const CodeModel& code, const ResidentQuery& query = {});

}  // namespace heapscope::analysis
