// What an inspection needs to know of the program's threads.
#pragma once

#include <array>
#include <string_view>

#include "heapscope/base/vector.h"

namespace heapscope::inspect {

/// The general registers, by their DWARF numbers.
struct Registers {
    static constexpr unsigned most = 32;
#if defined(__x86_64__)
    static constexpr unsigned stack_pointer = 7;
    /// A bit for each register that a function must leave as it found it.
    static constexpr std::uint32_t kept_by_calls = 0xf0c8;
#elif defined(__i386__)
    static constexpr unsigned stack_pointer = 4;
    static constexpr std::uint32_t kept_by_calls = 0xf8;
#else
    static constexpr unsigned stack_pointer = 31;
    static constexpr std::uint32_t kept_by_calls = 0xbff80000;
#endif

    std::uintptr_t instruction = 0;
    std::array<std::uintptr_t, most> values{};
    /// A bit for each value that is known.
    std::uint32_t known = 0;

    bool has(unsigned number) const {
        return number < most && (known >> number & 1) != 0;
    }
    void set(unsigned number, std::uintptr_t value) {
        values[number] = value;
        known |= 1U << number;
    }
};

struct RestingThread {
    std::uint64_t system_id = 0;
    /// It ends at the first null character.
    std::array<char, 16> name{};
    /// Where its thread-local data is found from; 0 if that is not known.
    std::uintptr_t thread_pointer = 0;
    /// At least the stack pointer. The instruction is 0 if it is not known.
    Registers registers;
    /// The words of its vector registers, which may hold the only copy of a pointer.
    std::array<std::uintptr_t, 64> other_words{};
    /// It has been left asleep in the kernel, so that most of its registers are not known.
    bool lacks_registers = false;
    /// It runs the inspection. Its innermost frames are the profiler's, and hold nothing.
    bool is_inspecting = false;
};

struct RestingThreads {
    /// Why the threads are not at rest, as a clause about the process. It must outlive the
    /// recorder. Empty if they are.
    std::string_view problem;
    /// Without the profiler's own.
    Vector<RestingThread> threads;
    /// A thread could wake and unmap memory, so none may be read in place.
    bool may_wake = false;
};

class Threads {
public:
    /// From now until `let_go`, the program changes no memory. The profiler can still allocate its
    /// own, read symbols and lock the mappings.
    virtual RestingThreads bring_to_rest() = 0;
    /// Call it once after `bring_to_rest`, even if that failed. Returns a `problem` if a thread has
    /// run in the meantime.
    virtual std::string_view let_go() = 0;

protected:
    ~Threads() = default;
};

}  // namespace heapscope::inspect
