// What the patcher needs to know of an amd64 instruction.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace heapscope::native {

struct Instruction {
    enum class Kind : std::uint8_t {
        plain,
        jump,
        conditional_jump,
        call,
        return_to_caller,
        /// `endbr64`, which must stay where indirect calls arrive.
        landing_mark,
        /// It must run at its own address, like a system call or a trap, or it is a short branch
        /// that has no form with a 32-bit distance.
        unmovable,
    };

    std::uintptr_t address = 0;
    std::string_view bytes;
    Kind kind = Kind::plain;
    /// Where a direct jump or call goes; otherwise 0.
    std::uintptr_t target = 0;
    /// The address of an operand that is relative to the instruction; otherwise 0.
    std::uintptr_t relative_operand = 0;
    /// The address that it computes or indexes, which may be a jump table's; otherwise 0.
    std::uintptr_t table = 0;
    /// The positions of these fields in `bytes`.
    std::uint8_t displacement_at = 0;
    std::uint8_t modrm_at = 0;
    /// Of a conditional jump, as in the low bits of its opcode.
    std::uint8_t condition = 0;
    /// Linkers fill the gaps between functions with such instructions.
    bool is_filler = false;
    /// It divides, or uses memory through a pointer that may be bad.
    bool may_fault = false;

    std::uintptr_t end() const { return address + bytes.size(); }
    bool is_jump() const { return target != 0 && kind != Kind::call; }
    bool goes_on() const { return kind != Kind::jump && kind != Kind::return_to_caller; }
};

/// The first instruction of `code`, which runs at `address`. Nothing if it is not valid.
std::optional<Instruction> decode(std::string_view code, std::uintptr_t address);

}  // namespace heapscope::native
