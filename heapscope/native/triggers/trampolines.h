#pragma once

#include <functional>

#include "heapscope/native/triggers/code_space.h"
#include "heapscope/native/triggers/trampoline_writer.h"

namespace heapscope::native {

struct HookPlace {
    enum class Kind : std::uint8_t {
        /// Each call of the function.
        entry,
        /// Each time that the instruction is about to run.
        instruction,
    };

    std::uintptr_t address;
    Kind kind;

    friend auto operator<=>(const HookPlace&, const HookPlace&) = default;
};

/// The trampolines and hooks of a process. They are kept for good, and used again.
class Trampolines {
public:
    /// Writes the code for a given address.
    using Source = std::function<TrampolineWriter(std::uintptr_t address)>;

    Hook& hook_at(HookPlace place) { return hooks_[place]; }
    void disarm_hooks();

    /// The address of such code for the window at `window`, placed as `request` asks.
    std::optional<std::uintptr_t> place(std::uintptr_t window, const Source& source,
                                        CodeSpace::Request request);

    CodeSpace space;
    std::uintptr_t hook_entry = 0;

private:
    std::map<HookPlace, Hook> hooks_;
    /// The code that has been written for each window.
    std::multimap<std::uintptr_t, AddressRange> by_window_;
};

}  // namespace heapscope::native
