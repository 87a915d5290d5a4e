#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace heapscope::native {

/// Serves the C library while it loads the profiler's libraries and starts its thread, so that the
/// program's heap is laid out as without them. It works before the real allocator has been found.
class SetUpHeap {
public:
    /// Returns zeroed memory, or null once the heap is full.
    void* allocate(std::size_t bytes) {
        const std::size_t units = units_for(bytes);
        const std::size_t first = units < units_.size() ? used_.fetch_add(units) : units_.size();
        if (first + units > units_.size()) {
            return nullptr;
        }
        units_[first].bytes = bytes;
        return std::memset(&units_[first + 1], 0, bytes);
    }

    /// Only the latest block's room is used again, which is enough for restarting the thread.
    void release(const void* block) {
        const auto first =
            static_cast<std::size_t>(static_cast<const Unit*>(block) - 1 - units_.data());
        std::size_t end = first + units_for(size_of(block));
        used_.compare_exchange_strong(end, first);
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
    };

    static std::size_t units_for(std::size_t bytes) { return 2 + bytes / sizeof(Unit); }

    std::array<Unit, 16384> units_{};
    std::atomic<std::size_t> used_ = 0;
};

inline constinit SetUpHeap the_set_up_heap;

}  // namespace heapscope::native
