// Reads `.eh_frame`. Section 6.4 of the DWARF 5 standard defines its instructions, and the Linux
// Standard Base its layout. The unwinders that serve allocations know only three registers.
#pragma once

#include "heapscope/inspect/stacks/program_image.h"
#include "heapscope/inspect/threads.h"

namespace heapscope::inspect {

/// How to find the caller's registers from one instruction.
struct UnwindRules {
    struct Rule {
        enum class Kind : std::uint8_t {
            unchanged,
            undefined,
            /// `number` is an offset from the frame address.
            at_offset,
            is_offset,
            /// `number` is the other register's.
            in_register,
            /// `number` is the address of the expression's length.
            at_expression,
            is_expression,
        };

        Kind kind = Kind::unchanged;
        std::uint64_t number = 0;
    };

    /// The caller's stack pointer: an expression, or a register plus `frame_offset`.
    Rule frame_address{Rule::Kind::undefined};
    std::uint64_t frame_offset = 0;
    std::array<Rule, Registers::most> registers{};
    /// Which of `registers` gives the return address.
    unsigned return_address = 0;
    /// The "caller" is the code that a signal has interrupted.
    bool is_signal_frame = false;
};

/// Nothing if the code has no rules, or damaged ones.
std::optional<UnwindRules> find_unwind_rules(ProgramImage& image, std::uintptr_t code);

}  // namespace heapscope::inspect
