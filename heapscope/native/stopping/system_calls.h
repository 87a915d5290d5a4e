// What a stop by ptrace does to the system call that a thread is asleep in. The kernel restarts
// most calls unseen. Those that signal(7) lists fail with EINTR instead; they can be restarted, but
// then their timeout begins anew. One that has moved some of its data returns a short count.
#pragma once

#include <array>
#include <cstdint>

namespace heapscope::native {

struct SystemCall {
    /// Negative if the thread is in none.
    long number = -1;
    std::array<std::uintptr_t, 6> arguments{};
    std::uintptr_t stack_pointer = 0;
    std::uintptr_t instruction = 0;
};

struct StopEffect {
    enum class Kind : std::uint8_t { none, renews_timeout, cuts_transfer, unknown };

    Kind kind = Kind::none;
    std::uint64_t timeout_ns = 0;
};

/// For a call of this process, whose descriptors and memory it looks at.
StopEffect effect_of_stop(const SystemCall& call);

}  // namespace heapscope::native
