// Nothing that is written here changes the flags or a register other than the stack pointer.
#include "heapscope/native/triggers/trampoline_writer.h"

#include <cstring>

namespace heapscope::native {

using namespace std::string_view_literals;

template <typename Number>
void TrampolineWriter::add(Number number) {
    code_.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void TrampolineWriter::set_distance(std::size_t offset, std::uintptr_t target) {
    const auto distance = static_cast<std::int32_t>(target - position());
    is_in_reach_ = is_in_reach_ && position() + distance == target;
    std::memcpy(&code_[offset], &distance, sizeof distance);
}

void TrampolineWriter::branch(std::string_view opcode, std::uintptr_t target) {
    code_ += opcode;
    add(std::int32_t{0});
    set_distance(code_.size() - sizeof(std::int32_t), target);
}

void TrampolineWriter::jump(std::uintptr_t target) {
    branch("\xe9", target);
}

void TrampolineWriter::far_jump(std::uintptr_t target) {
    code_ += "\xff\x25\0\0\0\0"sv;  // jmp *0(%rip)
    add(target);
}

void TrampolineWriter::move_stack_pointer(std::int32_t bytes) {
    code_ += "\x48\x8d\xa4\x24";  // lea BYTES(%rsp), %rsp
    add(bytes);
}

void TrampolineWriter::store_on_stack(std::uint8_t offset, std::uintptr_t value) {
    for (const unsigned half : {0, 4}) {
        code_ += "\xc7\x44\x24";  // movl $HALF, OFFSET(%rsp)
        add(static_cast<std::uint8_t>(offset + half));
        add(static_cast<std::uint32_t>(value >> (8 * half)));
    }
}

void TrampolineWriter::push(std::uintptr_t value) {
    code_ += '\x50';  // push %rax, to make room
    store_on_stack(0, value);
}

void TrampolineWriter::call_hook(std::uintptr_t hook_entry, const Hook& hook,
                                 std::uintptr_t instruction) {
    move_stack_pointer(-static_cast<int>(red_zone_bytes));
    push(instruction);
    push(reinterpret_cast<std::uintptr_t>(&hook));
    code_ += "\xff\x15\x02\0\0\0"sv;  // call *2(%rip)
    code_ += "\xeb\x08";              // jmp over the address
    add(hook_entry);
    move_stack_pointer(red_zone_bytes + 2 * sizeof(std::uintptr_t));
}

void TrampolineWriter::copy(const Instruction& instruction) {
    const std::size_t offset = code_.size();
    code_ += instruction.bytes;
    if (instruction.relative_operand != 0) {
        set_distance(offset + instruction.displacement_at, instruction.relative_operand);
    }
}

// The callee gets the call's own return address. So no stack ever holds a trampoline's, and
// exceptions, backtraces and profilers see the program as it was.
void TrampolineWriter::move_call(const Instruction& call) {
    if (call.target != 0) {
        push(call.end());
        jump(call.target);
        return;
    }
    // `push OPERAND` differs from `call *OPERAND` by one bit, and reads an operand on the stack
    // before it moves the stack pointer too.
    const std::size_t modrm = code_.size() + call.modrm_at;
    copy(call);
    code_[modrm] |= 0x20;
    code_ += "\xff\x34\x24";  // push (%rsp)
    store_on_stack(sizeof(std::uintptr_t), call.end());
    code_ += '\xc3';  // ret
}

void TrampolineWriter::move(const Instruction& instruction, std::uintptr_t target) {
    if (instruction.kind == Instruction::Kind::call) {
        move_call(instruction);
    } else if (instruction.kind == Instruction::Kind::conditional_jump) {
        branch(std::string{'\x0f', static_cast<char>(0x80 | instruction.condition)}, target);
    } else if (instruction.is_jump()) {
        jump(target);
    } else {
        copy(instruction);
    }
}

}  // namespace heapscope::native
