#pragma once

#include <cstdint>
#include <utility>

namespace heapscope::recorder {

/// In a burst of events, lets most go by without a look at the wall clock.
class ClockStride {
public:
    /// Whether this event needs no look.
    bool skip() {
        if (left_ == 0) {
            return false;
        }
        --left_;
        return true;
    }

    void note_look(std::uint64_t reading) {
        looks_ = std::exchange(reading_, reading) == reading ? looks_ + 1 : 0;
        left_ = looks_ >= burst ? stride - 1 : 0;
    }

    /// Makes the next event look.
    void interrupt() { left_ = 0; }

private:
    /// So many looks that find the same time.
    static constexpr std::uint64_t burst = 256;
    static constexpr std::uint32_t stride = 64;

    std::uint32_t left_ = 0;
    std::uint64_t looks_ = 0;
    std::uint64_t reading_ = 0;
};

}  // namespace heapscope::recorder
