#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace heapscope {

/// A global that is constructed explicitly and never destroyed. Valgrind runs no global
/// constructors, and a preloaded library is called both before its constructors and after its
/// destructors.
template <typename T>
class Immortal {
public:
    template <typename... Arguments>
    T& create(Arguments&&... arguments) {
        return *new (storage_.data()) T(std::forward<Arguments>(arguments)...);
    }

    T* operator->() { return std::launder(reinterpret_cast<T*>(storage_.data())); }
    T& operator*() { return *operator->(); }

private:
    alignas(T) std::array<std::byte, sizeof(T)> storage_{};
};

/// An `Immortal` that is constructed on first use. That first use is not thread-safe.
template <typename T>
class BuiltOnDemand {
public:
    T* operator->() {
        if (!is_built_) [[unlikely]] {
            value_.create();
            is_built_ = true;
        }
        return &*value_;
    }
    T& operator*() { return *operator->(); }

private:
    Immortal<T> value_;
    bool is_built_ = false;
};

}  // namespace heapscope
