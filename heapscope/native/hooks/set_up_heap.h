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
    /// Zeroed. Null once the room is used up.
    void* allocate(std::size_t bytes) {
        Top top = top_.load();
        do {
            if (units_for(bytes) > units_.size() - top.end) {
                return nullptr;
            }
        } while (!top_.compare_exchange_weak(
            top, {top.end, top.end + static_cast<std::uint32_t>(units_for(bytes))}));
        units_[top.end] = {bytes, top.first};
        return std::memset(&units_[top.end + 1], 0, bytes);
    }

    /// Room is used again once all later blocks are free too, as after each short piece of work.
    void release(const void* block) {
        is_free_[static_cast<std::size_t>(static_cast<const Unit*>(block) - 1 - units_.data())] =
            true;
        // Whoever clears the flag of the last block is the only one to remove it.
        for (Top top = top_.load(); is_free_[top.first].exchange(false); top = top_.load()) {
            const std::uint32_t first = top.first;
            if (!top_.compare_exchange_strong(top, {units_[first].previous, first})) {
                is_free_[first] = true;
            }
        }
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
    };

    /// The units of the last block. There is no lock, since a sanitizer may not be ready for one.
    struct alignas(8) Top {
        std::uint32_t first;
        std::uint32_t end;
    };

    static std::size_t units_for(std::size_t bytes) { return 2 + bytes / sizeof(Unit); }

    static constexpr std::size_t unit_count = 16384;

    std::array<Unit, unit_count> units_{};
    std::array<std::atomic<bool>, unit_count> is_free_{};
    std::atomic<Top> top_{};
};

inline constinit SetUpHeap the_set_up_heap;

}  // namespace heapscope::native
