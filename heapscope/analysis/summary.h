#pragma once

#include "heapscope/profile/profile.h"

namespace heapscope::analysis {

/// A state, with what is needed to describe it to the user.
struct Moment {
    profile::State state;
    std::optional<std::size_t> snapshot;
    std::string name;                 ///< of its series
    std::optional<std::size_t> step;  ///< in its series, if it was requested
    bool is_peak = false;
    bool is_final = false;
    bool is_first = false;
};

Moment moment_of(const profile::Profile& profile, std::size_t state);

struct ThreadShare {
    std::uint32_t number = 0;
    std::string name;
    std::int64_t bytes_at_peak = 0;
};

/// What is kept of a process once its profile is dropped. Its size does not depend on the run's.
struct Summary {
    std::string path;
    profile::Process process;
    profile::Capabilities has;
    bool complete = false;
    bool recorded = false;
    bool peak_is_exact = false;
    std::int64_t peak_slack = 0;
    std::optional<format::EndReason> end_reason;
    std::optional<std::uint32_t> only_thread;

    /// Both are missing if there are no states.
    std::optional<Moment> peak;
    std::optional<Moment> last;
    /// The state with the largest resident size, if that was ever measured.
    std::optional<profile::State> most_resident;
    /// The peak of the resident size without the profiler's share, if that was ever measured.
    std::optional<std::int64_t> resident_peak;
    std::int64_t most_stack_bytes = 0;  ///< in use, as `--stacks=yes` measures them
    std::int64_t most_mapping_bytes = 0;
    std::int64_t most_thread_stack_bytes = 0;  ///< as they were mapped
    std::int64_t most_reserved_bytes = 0;      ///< 0 if it is unknown

    std::size_t snapshots = 0;
    std::size_t requested_snapshots = 0;
    std::size_t snapshots_with_stacks = 0;
    std::vector<ThreadShare> threads;  ///< those that allocated, the largest share first
    std::vector<profile::Note> notes;

    bool measures_heap() const { return process.measures != "none"; }
    std::optional<std::int64_t> peak_bytes() const;
    std::optional<std::int64_t> final_bytes() const;
};

Summary summarize(const profile::Profile& profile);

}  // namespace heapscope::analysis
