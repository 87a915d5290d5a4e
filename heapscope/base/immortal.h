#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace heapscope {

/// A global that is built by hand and never destroyed: inside Valgrind no global constructor runs,
/// and a preloaded library is called both before its constructors and after its destructors.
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

/// The same for a global that the compiler can build.
template <typename T>
union NeverDestroyed {
    constexpr NeverDestroyed() : value() {}
    // NOLINTNEXTLINE(modernize-use-equals-default): the default one would be deleted
    constexpr ~NeverDestroyed() {}

    T value;
};

}  // namespace heapscope
