// How the parts of a profile refer to each other.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heapscope::profile {

enum class StringId : std::uint32_t {};
enum class FrameId : std::uint32_t {};
enum class StackId : std::uint32_t {};
enum class SiteId : std::uint32_t {};

template <typename Id>
constexpr std::size_t index_of(Id id) {
    return static_cast<std::size_t>(id);
}

struct Location {
    StringId function{};
    StringId file{};
    std::uint32_t line = 0;
};

}  // namespace heapscope::profile
