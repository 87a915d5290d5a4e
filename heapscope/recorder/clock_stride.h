#pragma once

#include <cstdint>
#include <utility>

namespace heapscope::recorder {

/// Reading the clock at every event is too slow in a burst of events, so this skips most readings
/// there.
class ClockStride {
public:
    /// Whether this event can go without a reading. Each KiB of a block counts as one more event,
    /// so that the bytes that are timed too early after a burst are too few to show.
    bool skip(std::uint64_t bytes) {
        if (left_ <= bytes >> 10) [[unlikely]] {
            return false;
        }
        left_ -= (bytes >> 10) + 1;
        return true;
    }

    void note_reading(std::uint64_t reading) {
        equal_readings_ = std::exchange(reading_, reading) == reading ? equal_readings_ + 1 : 0;
        left_ = equal_readings_ >= burst ? stride - 1 : 0;
    }

    /// Makes the next event read the clock. Call it when time may have passed.
    void interrupt() { left_ = 0; }

private:
    /// This many readings with the same time make a burst. From then on, one event in `stride`
    /// reads the clock.
    static constexpr std::uint64_t burst = 256;
    static constexpr std::uint64_t stride = 64;

    std::uint64_t left_ = 0;
    std::uint64_t equal_readings_ = 0;
    std::uint64_t reading_ = 0;
};

}  // namespace heapscope::recorder
