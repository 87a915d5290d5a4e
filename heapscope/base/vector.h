#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "heapscope/base/memory.h"

namespace heapscope {

/// Converts a typed index, which is an enum, to a number.
template <typename Id>
constexpr std::uint32_t index_of(Id id) {
    return static_cast<std::uint32_t>(id);
}

/// A growing array of plain values, in the host's memory.
template <typename T>
class Vector {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    Vector() = default;
    Vector(Vector&& other) noexcept { swap(other); }
    Vector& operator=(Vector&& other) noexcept {
        swap(other);
        return *this;
    }
    ~Vector() {
        if (items_ != nullptr) {
            host::free_memory(items_);
        }
    }

    T* data() { return items_; }
    const T* data() const { return items_; }
    T* begin() { return items_; }
    T* end() { return items_ + size_; }
    const T* begin() const { return items_; }
    const T* end() const { return items_ + size_; }
    T& operator[](std::size_t index) { return items_[index]; }
    const T& operator[](std::size_t index) const { return items_[index]; }
    T& back() { return items_[size_ - 1]; }
    const T& back() const { return items_[size_ - 1]; }
    std::size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }

    /// The size, for tables whose items are numbered with 32 bits.
    std::uint32_t count() const { return static_cast<std::uint32_t>(size_); }

    std::span<const T> slice(std::size_t first, std::size_t length) const {
        return {items_ + first, length};
    }

    T& push_back(T item) {
        *spare(1) = item;
        return items_[size_++];
    }

    void append(std::span<const T> items) {
        commit(std::copy(items.begin(), items.end(), spare(items.size())));
    }

    /// Reserves room for `length` more items and returns its start. Fill it, and then pass the new
    /// end to `commit`.
    T* spare(std::size_t length) {
        if (capacity_ - size_ < length) [[unlikely]] {
            grow(length);
        }
        return end();
    }
    void commit(T* new_end) { size_ = static_cast<std::size_t>(new_end - items_); }

    void grow_to(std::size_t size, T value = T{}) {
        if (size > size_) {
            commit(std::fill_n(spare(size - size_), size - size_, value));
        }
    }

    void shrink_to(std::size_t size) { size_ = size; }
    void clear() { size_ = 0; }

    template <typename Predicate>
    void erase_if(Predicate predicate) {
        commit(std::remove_if(begin(), end(), predicate));
    }

private:
    [[gnu::noinline]] void grow(std::size_t more) {
        // Large arrays grow faster, because untouched capacity is free while every copy costs page
        // faults.
        const std::size_t factor = capacity_ >= (std::size_t{1} << 15) ? 4 : 2;
        capacity_ = std::max({size_ + more, factor * capacity_, std::size_t{8}});
        // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer
        items_ = static_cast<T*>(host::resize_memory(items_, capacity_ * sizeof(T)));
    }

    void swap(Vector& other) {
        std::swap(items_, other.items_);
        std::swap(size_, other.size_);
        std::swap(capacity_, other.capacity_);
    }

    T* items_ = nullptr;
    std::size_t size_ = 0;
    std::size_t capacity_ = 0;
};

}  // namespace heapscope
