#include "heapscope/native/triggers/instruction.h"

#include <Zydis/Zydis.h>

#include <array>
#include <span>

namespace heapscope::native {
namespace {

using Kind = Instruction::Kind;

/// `loop`, `jrcxz` and `xbegin` are conditional branches too.
bool is_jcc(const ZydisDecodedInstruction& decoded) {
    const unsigned family = decoded.opcode_map == ZYDIS_OPCODE_MAP_0F ? 0x80 : 0x70;
    return (decoded.opcode & 0xf0U) == family;
}

Kind kind_of(const ZydisDecodedInstruction& decoded) {
    const bool is_far = decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    switch (decoded.meta.category) {
        case ZYDIS_CATEGORY_UNCOND_BR:
            return decoded.mnemonic == ZYDIS_MNEMONIC_JMP && !is_far ? Kind::jump : Kind::unmovable;
        case ZYDIS_CATEGORY_COND_BR:
            return is_jcc(decoded) ? Kind::conditional_jump : Kind::unmovable;
        case ZYDIS_CATEGORY_CALL:
            return is_far ? Kind::unmovable : Kind::call;
        case ZYDIS_CATEGORY_RET:
            return Kind::return_to_caller;
        case ZYDIS_CATEGORY_SYSCALL:
        case ZYDIS_CATEGORY_INTERRUPT:
        case ZYDIS_CATEGORY_SYSTEM:
            return Kind::unmovable;
        default:
            break;
    }
    switch (decoded.mnemonic) {
        case ZYDIS_MNEMONIC_ENDBR64:
            return Kind::landing_mark;
        case ZYDIS_MNEMONIC_UD0:
        case ZYDIS_MNEMONIC_UD1:
        case ZYDIS_MNEMONIC_UD2:
            return Kind::unmovable;
        default:
            return Kind::plain;
    }
}

void note_memory_operand(const ZydisDecodedOperandMem& memory, Instruction& instruction) {
    const auto displacement = static_cast<std::uintptr_t>(memory.disp.value);
    const bool only_computes = memory.type == ZYDIS_MEMOP_TYPE_AGEN;
    if (memory.base == ZYDIS_REGISTER_RIP) {
        instruction.relative_operand = instruction.end() + displacement;
        instruction.table = only_computes ? instruction.relative_operand : 0;
    } else if (memory.base == ZYDIS_REGISTER_EIP) {
        instruction.kind = Kind::unmovable;
    } else if (memory.base != ZYDIS_REGISTER_RSP) {
        instruction.table = memory.base == ZYDIS_REGISTER_NONE ? displacement : 0;
        instruction.may_fault |= !only_computes && !instruction.is_filler;
    }
}

}  // namespace

std::optional<Instruction> decode(std::string_view code, std::uintptr_t address) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &decoded,
                                             operands.data()))) {
        return std::nullopt;
    }
    Instruction instruction{.address = address,
                            .bytes = code.substr(0, decoded.length),
                            .kind = kind_of(decoded),
                            .displacement_at = decoded.raw.disp.offset,
                            .modrm_at = decoded.raw.modrm.offset,
                            .condition = static_cast<std::uint8_t>(decoded.opcode & 0xfU),
                            .is_filler = decoded.mnemonic == ZYDIS_MNEMONIC_NOP ||
                                         decoded.mnemonic == ZYDIS_MNEMONIC_INT3,
                            .may_fault = decoded.mnemonic == ZYDIS_MNEMONIC_DIV ||
                                         decoded.mnemonic == ZYDIS_MNEMONIC_IDIV};
    for (const ZydisDecodedOperand& operand : std::span(operands).first(decoded.operand_count)) {
        if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
            note_memory_operand(operand.mem, instruction);
        } else if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand.imm.is_relative != 0) {
            instruction.target = instruction.end() + operand.imm.value.u;
        }
    }
    return instruction;
}

}  // namespace heapscope::native
