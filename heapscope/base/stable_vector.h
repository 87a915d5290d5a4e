#pragma once

#include <array>
#include <bit>

#include "heapscope/base/vector.h"

namespace heapscope {

/// A growing array whose items never move, so one thread may read the items that it knows of while
/// another adds more. It is a row of segments, each twice the size of the one before.
template <typename T>
class StableVector {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    StableVector() = default;
    StableVector(const StableVector&) = delete;
    StableVector& operator=(const StableVector&) = delete;
    ~StableVector() {
        for (T* segment : segments_) {
            if (segment != nullptr) {
                host::free_memory(segment);
            }
        }
    }

    T& operator[](std::size_t index) { return *address_of(index); }
    const T& operator[](std::size_t index) const { return *address_of(index); }
    /// Only the thread that appends may call this.
    std::uint32_t count() const { return static_cast<std::uint32_t>(size_); }

    /// The items must have been added by a single call of `append`.
    std::span<const T> slice(std::size_t first, std::size_t length) const {
        return {length != 0 ? address_of(first) : nullptr, length};
    }

    void push_back(T item) { append({&item, 1}); }

    /// Returns the index of the first item. The items are kept contiguous, so some indices before
    /// them may stay unused.
    std::size_t append(std::span<const T> items) {
        while (end_of_room_ - size_ < items.size()) {
            size_ = end_of_room_;
            end_of_room_ += size_ + first_segment_size;
        }
        if (!items.empty()) {
            T*& segment = segments_[segment_of(size_)];
            if (segment == nullptr) {
                const std::size_t bytes = (first_segment_size << segment_of(size_)) * sizeof(T);
                segment = static_cast<T*>(host::resize_memory(nullptr, bytes));
            }
            std::copy(items.begin(), items.end(), address_of(size_));
        }
        return std::exchange(size_, size_ + items.size());
    }

private:
    static constexpr std::size_t first_segment_size = 64;

    static std::size_t segment_of(std::size_t index) {
        return static_cast<std::size_t>(std::bit_width(index / first_segment_size + 1)) - 1;
    }

    T* address_of(std::size_t index) const {
        const std::size_t segment = segment_of(index);
        return segments_[segment] + (index + first_segment_size - (first_segment_size << segment));
    }

    std::array<T*, 40> segments_{};
    std::size_t size_ = 0;
    std::size_t end_of_room_ = 0;
};

}  // namespace heapscope
