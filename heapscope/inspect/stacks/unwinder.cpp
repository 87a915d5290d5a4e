#include "heapscope/inspect/stacks/unwinder.h"

#include "heapscope/base/return_address.h"
#include "heapscope/base/text.h"
#include "heapscope/inspect/call_finder.h"
#include "heapscope/inspect/stacks/frame_machine.h"

namespace heapscope::inspect {
namespace {

using dwarf::MaybeWord;
using Rule = UnwindRules::Rule;

constexpr std::size_t most_frames = 100'000;
/// A signal's frame that seems larger leads to another stack.
constexpr std::uintptr_t largest_signal_frame = 16 << 10;

MaybeWord evaluate(std::uint64_t address, const FrameMachine& machine, ProgramImage& image) {
    ProgramImage::Cursor cursor = image.cursor_at(static_cast<std::uintptr_t>(address));
    const std::uint64_t bytes = cursor.uleb128();
    const dwarf::Expression expression =
        dwarf::read_expression(cursor, cursor.position() + bytes, 4);
    return cursor.failed()
               ? std::nullopt
               : dwarf::Evaluator(machine).run(expression.operations(), machine.frame_address);
}

MaybeWord value_by(Rule rule, const FrameMachine& machine, ProgramImage& image) {
    const auto in_frame =
        static_cast<std::uintptr_t>(machine.frame_address.value_or(0) + rule.number);
    switch (rule.kind) {
        case Rule::Kind::at_offset:
            return image.word_at(in_frame);
        case Rule::Kind::is_offset:
            return in_frame;
        case Rule::Kind::in_register:
            return machine.register_value(rule.number);
        case Rule::Kind::at_expression: {
            const MaybeWord address = evaluate(rule.number, machine, image);
            return address ? image.word_at(*address) : std::nullopt;
        }
        case Rule::Kind::is_expression:
            return evaluate(rule.number, machine, image);
        default:
            return std::nullopt;
    }
}

/// On arm64, the kernel's code that a signal handler returns to has no unwind table.
std::optional<UnwindRules> rules_of_signal_return([[maybe_unused]] ProgramImage& image,
                                                  [[maybe_unused]] std::uintptr_t return_address) {
#if defined(__aarch64__)
    constexpr std::uint64_t calls_rt_sigreturn = 0xd4000001'd2801168;
    if (image.code_at(return_address) != nullptr &&
        image.cursor_at(return_address).record<std::uint64_t>() == calls_rt_sigreturn) {
        // The signal's frame has the general registers, the stack pointer and the instruction here.
        constexpr std::uint64_t first_register = 312;
        // No variable is in this scratch register for long, so its rule can give the instruction.
        constexpr unsigned scratch = 17;
        UnwindRules rules{.frame_address = {Rule::Kind::in_register, Registers::stack_pointer},
                          .return_address = scratch,
                          .is_signal_frame = true};
        for (unsigned number = 0; number < Registers::most; ++number) {
            const unsigned place = number == scratch ? Registers::most : number;
            rules.registers[number] = {Rule::Kind::at_offset, first_register + place * word_bytes};
        }
        return rules;
    }
#endif
    return std::nullopt;
}

}  // namespace

const Unwinder::Code& Unwinder::code_at(std::uintptr_t address) {
    if (const Code* known = codes_.find(address)) {
        return *known;
    }
    Code code{rules_of_signal_return(image_, address + 1)};
    if (!code.rules) {
        code.rules = find_unwind_rules(image_, address);
    }
    if (image_.code_at(address) != nullptr) {
        code.ends_call =
            ends_with_call(image_.cursor_at(address + 1 - sizeof(CodeBytes)).record<CodeBytes>());
    }
    return codes_[address] = code;
}

Registers Unwinder::caller_of(const Registers& callee, const UnwindRules& rules) {
    FrameMachine machine(callee, image_);
    const MaybeWord base = value_by(rules.frame_address, machine, image_);
    Registers caller;
    if (!base) {
        return caller;
    }
    const bool has_offset = rules.frame_address.kind == Rule::Kind::in_register;
    machine.frame_address = *base + (has_offset ? rules.frame_offset : 0);
    for (unsigned number = 0; number < Registers::most; ++number) {
        Rule rule = rules.registers[number];
        const bool is_return_address = number == rules.return_address;
        if (rule.kind == Rule::Kind::unchanged &&
            (is_return_address || (Registers::kept_by_calls >> number & 1) != 0)) {
            rule = number == Registers::stack_pointer ? Rule{Rule::Kind::is_offset}
                                                      : Rule{Rule::Kind::in_register, number};
        }
        const MaybeWord value = value_by(rule, machine, image_);
        if (value && is_return_address) {
            caller.instruction = without_signature(*value);
        } else if (value) {
            caller.set(number, *value);
        }
    }
    return caller;
}

bool Unwinder::belongs_to_profiler(std::uintptr_t code) const {
    const MapsLine* mapping = image_.code_at(code);
    return mapping != nullptr &&
           (mapping->range.contains(reinterpret_cast<std::uintptr_t>(&value_by)) ||
            base_name(mapping->name).starts_with("libheapscope.so"));
}

Vector<StackFrame> Unwinder::unwind(const RestingThread& thread) {
    Vector<StackFrame> frames;
    Registers registers = thread.registers;
    bool is_in_call = false;
    for (std::size_t count = 0; count < most_frames && registers.instruction != 0; ++count) {
        const std::uintptr_t address = registers.instruction - (is_in_call ? 1 : 0);
        const Code& code = code_at(address);
        const bool is_signal_frame = code.rules && code.rules->is_signal_frame;
        // A coroutine's stack ends with an address that no call has pushed, and so does garbage.
        if (is_in_call && !code.ends_call && !is_signal_frame) {
            break;
        }
        const Registers caller = code.rules ? caller_of(registers, *code.rules) : Registers{};
        const AddressRange range{registers.values[Registers::stack_pointer],
                                 caller.values[Registers::stack_pointer]};
        const bool is_on_one_stack =
            is_signal_frame ? range.end - range.begin <= largest_signal_frame
                            : !range.empty() || (!is_in_call && range.end == range.begin);
        if (!thread.is_inspecting || !frames.empty() || !belongs_to_profiler(address)) {
            const bool is_entry =
                code.rules && code.rules->return_address < Registers::most &&
                code.rules->registers[code.rules->return_address].kind == Rule::Kind::undefined;
            frames.push_back({address,
                              {range.begin, is_on_one_stack ? range.end : range.begin},
                              registers,
                              is_entry});
        }
        if (!caller.has(Registers::stack_pointer) || (!is_on_one_stack && !is_signal_frame)) {
            break;
        }
        registers = caller;
        is_in_call = !is_signal_frame;
    }
    return frames;
}

}  // namespace heapscope::inspect
