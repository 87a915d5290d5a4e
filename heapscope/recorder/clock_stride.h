#pragma once

#include <cstdint>
#include <utility>

namespace heapscope::recorder {

/// In a burst of events, lets most go by without a look at the wall clock.
class ClockStride {
public:
    /// Whether an event needs no look. A block counts once more for each KiB, so that what comes
    /// unseen after a burst is too little to show.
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

    /// Makes the next event look. Call it when time may have passed.
    void interrupt() { left_ = 0; }

private:
    /// So many looks that find the same time.
    static constexpr std::uint64_t burst = 256;
    static constexpr std::uint64_t stride = 64;

    std::uint64_t left_ = 0;
    std::uint64_t equal_readings_ = 0;
    std::uint64_t reading_ = 0;
};

}  // namespace heapscope::recorder
