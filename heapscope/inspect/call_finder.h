#pragma once

#include "heapscope/format/frees.h"
#include "heapscope/inspect/resident_pages.h"

namespace heapscope::inspect {

using CodeBytes = std::array<std::uint8_t, 8>;

/// Whether the last of these bytes could be the last of a call instruction.
bool ends_with_call(const CodeBytes& code);

/// Finds the call that an unrecorded block's tag stands for. The tag has only the low bits of its
/// address, but few places with those bits are in code that has run and come at the end of a call.
class CallFinder {
public:
    /// A forked child has not got the pages of the code that only its parent ran.
    CallFinder(std::span<const MapsLine> mappings, ResidentPages& pages, bool is_forked)
        : mappings_(mappings), pages_(pages), is_forked_(is_forked) {}
    ~CallFinder() { memory_.close(); }
    CallFinder(const CallFinder&) = delete;
    CallFinder& operator=(const CallFinder&) = delete;

    /// The address of the call's last byte, or 0 unless there is exactly one such place.
    std::uintptr_t find(format::CallerTag tag);

private:
    /// Nothing if it cannot be told.
    std::optional<bool> is_call_that_ran(std::uintptr_t last_byte);

    std::span<const MapsLine> mappings_;
    ResidentPages& pages_;
    bool is_forked_;
    /// Another thread may unload the code, so it is not read in place.
    recorder::ProcFile memory_{"/proc/thread-self/mem"};
};

}  // namespace heapscope::inspect
