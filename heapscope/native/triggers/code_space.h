#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "heapscope/base/address_range.h"

namespace heapscope::native {

/// Executable memory for trampolines, at the addresses that jumps can reach. None is given back.
class CodeSpace {
public:
    /// A page above the break ends the growth of the heap there, so that `malloc` has to go on
    /// with `mmap`. It is the last resort.
    enum class HeapRoom : std::uint8_t { keep, may_take };

    struct Request {
        /// The addresses at which the code may begin.
        AddressRange starts;
        /// The preferred address among those.
        std::uintptr_t near;
        std::size_t bytes;
        HeapRoom heap_room = HeapRoom::keep;
    };

    /// Call when the mappings may have changed.
    void forget_gaps() { gaps_.reset(); }

    std::optional<std::uintptr_t> allocate(const Request& request);
    /// Threads may be running other code in the same page. False if the system forbids it.
    bool fill(std::uintptr_t address, std::string_view code);
    /// Whether `fill` has ever failed.
    bool is_forbidden() const { return is_forbidden_; }

private:
    std::optional<std::uintptr_t> take_spare(const Request& request);
    bool map_more(const Request& request);
    void add_spare(AddressRange range);

    /// The unused parts of the mapped pages, as a map from beginning to end.
    std::map<std::uintptr_t, std::uintptr_t> spare_;
    /// The unmapped ranges, without the room into which the main thread's stack may grow.
    std::optional<std::vector<AddressRange>> gaps_;
    bool is_forbidden_ = false;
};

}  // namespace heapscope::native
