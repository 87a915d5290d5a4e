#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace heapscope::recorder {

/// Follows the title that a process gives itself for `ps`. It does so by overwriting the strings of
/// its arguments, and of its environment if it needs the room, so the title is the string that now
/// begins where the first argument did.
class ProcessTitle {
public:
    /// Longer titles are cut.
    static constexpr std::size_t max_bytes = 256;

    /// With an address of 0 there is never a title. `has_title` says that there is one already.
    ProcessTitle(std::uintptr_t first_argument, bool has_title);

    bool has_changed() const { return read().view() != known_.view(); }
    /// Takes note of the present title, and returns it. It is empty if there is none.
    std::string_view update() { return (known_ = read()).view(); }
    /// Call this when a new profile begins, so that the title is written again.
    void forget() { known_ = {}; }

private:
    struct Text {
        std::array<char, max_bytes> chars{};
        std::size_t length = 0;

        std::string_view view() const { return {chars.data(), length}; }
    };

    Text read_area() const;
    Text read() const;

    std::uintptr_t first_argument_;
    /// The original arguments, with spaces between them.
    Text command_;
    Text known_;
};

}  // namespace heapscope::recorder
