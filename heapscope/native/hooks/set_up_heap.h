#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "heapscope/native/memory.h"

namespace heapscope::native {

/// Serves the C library while it loads the profiler's libraries and starts its thread, so that the
/// program's heap is laid out as without them. It works before the real allocator has been found.
class SetUpHeap {
public:
    /// Zeroed. Null once the room is used up.
    void* allocate(std::size_t bytes) {
        lock_memory();
        const std::size_t first = used_;
        const bool fits = units_for(bytes) <= units_.size() - first;
        if (fits) {
            units_[first] = {bytes, std::exchange(last_, static_cast<std::uint32_t>(first)), true};
            used_ += units_for(bytes);
        }
        unlock_memory();
        return fits ? std::memset(&units_[first + 1], 0, bytes) : nullptr;
    }

    /// Room is used again once all later blocks are free too, as after each short piece of work.
    void release(void* block) {
        lock_memory();
        static_cast<Unit*>(block)[-1].is_live = false;
        while (used_ != 0 && !units_[last_].is_live) {
            used_ = std::exchange(last_, units_[last_].previous);
        }
        unlock_memory();
    }

    bool contains(const void* block) const {
        return reinterpret_cast<std::uintptr_t>(block) - reinterpret_cast<std::uintptr_t>(this) <
               sizeof(*this);
    }

    static std::size_t size_of(const void* block) {
        return static_cast<const Unit*>(block)[-1].bytes;
    }

private:
    struct alignas(16) Unit {
        std::size_t bytes;
        std::uint32_t previous;
        bool is_live;
    };

    static std::size_t units_for(std::size_t bytes) { return 2 + bytes / sizeof(Unit); }

    std::array<Unit, 16384> units_{};
    std::size_t used_ = 0;
    std::uint32_t last_ = 0;
};

inline constinit SetUpHeap the_set_up_heap;

}  // namespace heapscope::native
