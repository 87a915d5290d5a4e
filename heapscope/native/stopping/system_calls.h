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

/// The process that makes a call, to whose memory and descriptors the arguments refer.
class CallOwner {
public:
    /// False if not all of it can be read.
    virtual bool read(std::uintptr_t address, void* into, std::size_t bytes) const = 0;
    /// A descriptor of this process for the same open file, or -1. It lasts until the next call.
    virtual int descriptor(std::uintptr_t number) const = 0;

protected:
    ~CallOwner() = default;
};

/// Whether the call has done nothing, because a stop or a signal came, and can be made again.
bool is_interrupted(const SystemCall& call, long result);

StopEffect effect_of_stop(const SystemCall& call, const CallOwner& owner);

}  // namespace heapscope::native
