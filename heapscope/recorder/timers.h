#pragma once

#include "heapscope/recorder/dump_trigger.h"
#include "heapscope/recorder/output/output.h"

namespace heapscope::recorder {

inline constexpr std::uint64_t checkpoint_interval_us = 500'000;

/// The states that the wall clock or the trigger file call for.
struct DueStates {
    bool requested = false;
    bool timed = false;
    bool checkpoint = false;
    /// It is time to check whether the mappings or the resident size have changed.
    bool sample = false;
    bool resident_has_moved = false;

    bool any() const { return requested || timed || checkpoint || sample; }
};

/// Decides what is due as time passes. It needs the files, but not the accounts.
class Timers {
public:
    Timers(const protocol::Options& options, Output& output) : options_(options), output_(output) {}

    /// Call this at the beginning of the process, and again in a forked child.
    void restart();
    void watch(TextBuffer trigger_path) { trigger_.watch(std::move(trigger_path)); }
    bool are_set() const { return options_.snapshot_every_us != 0 || trigger_.is_set(); }

    /// `woke` says that the process may have slept since the last call. This also writes the title
    /// if it has changed.
    DueStates advance_to(std::uint64_t wall_us, bool woke);

private:
    const protocol::Options& options_;
    Output& output_;
    DumpTrigger trigger_;
    std::uint64_t last_look_us_ = 0;
    std::uint64_t next_timed_us_ = 0;
    std::uint64_t next_title_us_ = 0;
    std::uint64_t last_sample_us_ = 0;
};

}  // namespace heapscope::recorder
