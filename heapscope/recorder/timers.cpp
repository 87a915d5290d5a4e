#include "heapscope/recorder/timers.h"

namespace heapscope::recorder {

void Timers::restart() {
    last_look_us_ = next_title_us_ = last_sample_us_ = 0;
    next_timed_us_ = options_.snapshot_every_us;
}

DueStates Timers::advance_to(std::uint64_t wall_us, bool woke) {
    constexpr std::uint64_t trigger_interval_us = 10'000;
    DueStates due;
    output_.pass_time(wall_us);
    if (trigger_.is_set() && (woke || wall_us - last_look_us_ >= trigger_interval_us)) {
        last_look_us_ = wall_us;
        due.requested = trigger_.was_touched();
    }
    if (const std::uint64_t every = options_.snapshot_every_us;
        every != 0 && wall_us >= next_timed_us_) {
        next_timed_us_ = (wall_us / every + 1) * every;
        due.timed = true;
    }
    // The title has a timer of its own, because frequent snapshots can postpone checkpoints for
    // ever.
    if (wall_us >= next_title_us_ && output_.has_new_title()) {
        next_title_us_ = wall_us + checkpoint_interval_us;
        output_.write_title();
    }
    due.checkpoint = wall_us >= output_.last_state_us() + checkpoint_interval_us;
    // Samples become rarer with age, so that a run of a year has about a thousand.
    constexpr std::uint64_t least_sample_interval_us = 100'000;
    if (!options_.disable_auto_snapshots &&
        wall_us >= std::max(last_sample_us_, output_.last_sample_us()) +
                       std::max(least_sample_interval_us, wall_us / 64)) {
        last_sample_us_ = wall_us;
        due.sample = true;
        due.resident_has_moved = output_.sampler.has_moved();
    }
    return due;
}

}  // namespace heapscope::recorder
