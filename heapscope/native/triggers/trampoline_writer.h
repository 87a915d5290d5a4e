#pragma once

#include <string>

#include "heapscope/native/triggers/hook.h"
#include "heapscope/native/triggers/instruction.h"

namespace heapscope::native {

/// Writes the machine code of a trampoline that is to run at a given address. Its length does not
/// depend on that address.
class TrampolineWriter {
public:
    explicit TrampolineWriter(std::uintptr_t address) : address_(address) {}

    /// `instruction` is the program's, before which the hook seems to an unwinder to be called.
    void call_hook(std::uintptr_t hook_entry, const Hook& hook, std::uintptr_t instruction);
    /// Has the effect of the instruction at its own address, but a jump goes to `target`.
    void move(const Instruction& instruction, std::uintptr_t target);
    void jump(std::uintptr_t target);
    /// It reaches any address.
    void far_jump(std::uintptr_t target);

    std::uintptr_t position() const { return address_ + code_.size(); }
    const std::string& code() const { return code_; }
    /// Whether every distance has fitted into its 32 bits.
    bool is_in_reach() const { return is_in_reach_; }

private:
    template <typename Number>
    void add(Number number);
    /// Fills in the four bytes at `offset`, for an instruction that ends at the present position.
    void set_distance(std::size_t offset, std::uintptr_t target);
    void branch(std::string_view opcode, std::uintptr_t target);
    void copy(const Instruction& instruction);
    void push(std::uintptr_t value);
    void store_on_stack(std::uint8_t offset, std::uintptr_t value);
    void move_stack_pointer(std::int32_t bytes);
    void move_call(const Instruction& call);

    std::uintptr_t address_;
    std::string code_;
    bool is_in_reach_ = true;
};

}  // namespace heapscope::native
