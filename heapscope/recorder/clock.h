#pragma once

#include "heapscope/format/state.h"
#include "heapscope/protocol/options.h"
#include "heapscope/recorder/host.h"

namespace heapscope::recorder {

/// Time in the user's unit, counted from the first start of recording, and wall time.
class Clock {
public:
    using Source = std::uint64_t (*)();

    /// Events are timed by `coarse_us`, which may lag behind `host::monotonic_us`.
    Clock(protocol::TimeUnit unit, Source coarse_us) : unit_(unit), coarse_us_(coarse_us) {
        reset();
    }

    /// Counts time from now, as if the process had just begun.
    void reset() {
        began_us_ = host::monotonic_us();
        began_instructions_ = host::executed_instructions();
        wall_us_ = bytes_ = before_start_ = 0;
    }

    void start() {
        before_start_ = since_beginning();
        started_ = true;
    }

    bool has_started() const { return started_; }
    bool counts_bytes() const { return unit_ == protocol::TimeUnit::bytes; }
    bool counts_wall_time() const { return unit_ == protocol::TimeUnit::milliseconds; }
    void add_bytes(std::uint64_t bytes) { bytes_ += bytes; }

    /// Call only once started.
    std::uint64_t now() { return since_beginning() - before_start_; }

    std::uint64_t read_wall_us() { return advance_to(host::monotonic_us()); }

    /// Like `read_wall_us`, for a thread that may not change the clock.
    std::uint64_t peek_wall_us() const { return host::monotonic_us() - began_us_; }

    /// Converts `time` to a deadline that a thread can check without the clock: a number of further
    /// bytes, or a reading of `coarse_us`.
    std::uint64_t deadline_for(std::uint64_t time) const {
        time += before_start_;
        return counts_bytes() ? time - std::min(time, bytes_) : began_us_ + time * 1000;
    }

    /// The wall time is that of the last reading, because a system call at each new peak would be
    /// too slow.
    void fill(format::Gauges& gauges) {
        const std::uint64_t elapsed = since_beginning();
        const std::uint64_t before = started_ ? before_start_ : elapsed;
        gauges[format::Gauge::time] = static_cast<std::int64_t>(elapsed - before);
        gauges[format::Gauge::time_before_start] = static_cast<std::int64_t>(before);
        gauges[format::Gauge::wall_us] = static_cast<std::int64_t>(wall_us_);
    }

private:
    std::uint64_t since_beginning() {
        if (unit_ == protocol::TimeUnit::instructions) {
            return host::executed_instructions() - began_instructions_;
        }
        return unit_ == protocol::TimeUnit::bytes ? bytes_ : advance_to(coarse_us_()) / 1000;
    }

    std::uint64_t advance_to(std::uint64_t monotonic_us) {
        if (monotonic_us > began_us_ + wall_us_) {
            wall_us_ = monotonic_us - began_us_;
        }
        return wall_us_;
    }

    protocol::TimeUnit unit_;
    Source coarse_us_;
    bool started_ = false;
    std::uint64_t began_us_ = 0;
    std::uint64_t began_instructions_ = 0;
    std::uint64_t wall_us_ = 0;
    std::uint64_t bytes_ = 0;
    std::uint64_t before_start_ = 0;
};

}  // namespace heapscope::recorder
