#include "heapscope/tool/ir/lanes.h"

namespace heapscope::tool {
namespace {

// A 128-bit constant has one bit for each of its bytes.
constexpr UShort no_bytes = 0x0000;
constexpr UShort all_bytes = 0xFFFF;

ULong expand_byte_mask(unsigned mask) {
    ULong bytes = 0;
    for (unsigned byte = 0; byte < 8; ++byte) {
        bytes |= (mask >> byte & 1U) != 0 ? 0xFFULL << 8 * byte : 0;
    }
    return bytes;
}

bool is_zero(const BlockBuilder& out, const IRExpr* lane) {
    const IRExpr* source = out.definition(lane);
    return source->tag == Iex_Const && source->Iex.Const.con->Ico.U64 == 0;
}

bool comes_from_vector(const BlockBuilder& out, const IRExpr* lane) {
    return out.operand_of(Iop_V128to64, lane) != nullptr ||
           out.operand_of(Iop_V128HIto64, lane) != nullptr;
}

/// Some vector whose low lane is `lane`.
IRExpr* in_low_lane(BlockBuilder& out, IRExpr* lane) {
    if (IRExpr* vector = out.operand_of(Iop_V128to64, lane)) {
        return vector;
    }
    if (IRExpr* vector = out.operand_of(Iop_V128HIto64, lane)) {
        return out.apply(Iop_InterleaveHI64x2, vector, vector);
    }
    if (is_zero(out, lane)) {
        return IRExpr_Const(IRConst_V128(no_bytes));
    }
    // VEX would fold a pair of constants back into one that it assembles in memory.
    return out.definition(lane)->tag == Iex_Const ? out.apply(Iop_64UtoV128, lane)
                                                  : out.apply(Iop_64HLtoV128, lane, lane);
}

/// Unlike Iop_64UtoV128, this does not go through the stack.
IRExpr* zero_extended(BlockBuilder& out, IRExpr* lane) {
    return out.definition(lane)->tag == Iex_Const ? in_low_lane(out, lane)
                                                  : out.apply(Iop_64HLtoV128, constant64(0), lane);
}

/// A cheaper stand-in for an operand whose high lane is ignored.
IRExpr* scalar_operand(BlockBuilder& out, IRExpr* vector) {
    IRExpr* lane = out.operand_of(Iop_64UtoV128, vector);
    return lane != nullptr ? in_low_lane(out, lane) : vector;
}

IRExpr* binary_without_stall(BlockBuilder& out, IRExpr* expression) {
    const IROp operation = expression->Iex.Binop.op;
    IRExpr* left = expression->Iex.Binop.arg1;
    IRExpr* right = expression->Iex.Binop.arg2;
    switch (operation) {
        case Iop_SetV128lo64:
            return join_lanes(out, {right, split_lanes(out, left).high});
        case Iop_SetV128lo32: {
            const Lanes lanes = split_lanes(out, left);
            return join_lanes(out, {with_low_word(out, lanes.low, right), lanes.high});
        }
        case Iop_64HLtoV128:
            return comes_from_vector(out, left) || comes_from_vector(out, right)
                       ? join_lanes(out, {right, left})
                       : expression;
        case Iop_Add64F0x2:
        case Iop_Sub64F0x2:
        case Iop_Mul64F0x2:
        case Iop_Div64F0x2:
            return IRExpr_Binop(operation, left, scalar_operand(out, right));
        case Iop_AndV128:
        case Iop_OrV128:
        case Iop_XorV128:
            return IRExpr_Binop(operation, built_in_registers(out, left),
                                built_in_registers(out, right));
        default:
            return expression;
    }
}

}  // namespace

Lanes split_lanes(BlockBuilder& out, IRExpr* vector) {
    const IRExpr* source = out.definition(vector);
    if (source->tag == Iex_Const) {
        const unsigned mask = source->Iex.Const.con->Ico.V128;
        return {constant64(expand_byte_mask(mask)), constant64(expand_byte_mask(mask >> 8))};
    }
    if (IRExpr* low = out.operand_of(Iop_64UtoV128, vector)) {
        return {low, constant64(0)};
    }
    if (source->tag == Iex_Binop && source->Iex.Binop.op == Iop_64HLtoV128) {
        return {source->Iex.Binop.arg2, source->Iex.Binop.arg1};
    }
    return {out.apply(Iop_V128to64, vector), out.apply(Iop_V128HIto64, vector)};
}

IRExpr* join_lanes(BlockBuilder& out, Lanes lanes) {
    if (is_zero(out, lanes.high) && !comes_from_vector(out, lanes.low)) {
        return zero_extended(out, lanes.low);
    }
    IRExpr* high_source = out.operand_of(Iop_V128HIto64, lanes.high);
    if (high_source != nullptr) {
        if (IRExpr* low_source = out.operand_of(Iop_V128HIto64, lanes.low)) {
            return out.apply(Iop_InterleaveHI64x2, high_source, low_source);
        }
        IRExpr* low_source = out.operand_of(Iop_V128to64, lanes.low);
        if (low_source != nullptr && eqIRAtom(low_source, high_source) != 0) {
            return high_source;
        }
    }
    IRExpr* low = in_low_lane(out, lanes.low);
    return out.apply(Iop_InterleaveLO64x2, in_low_lane(out, lanes.high), low);
}

IRExpr* with_low_word(BlockBuilder& out, IRExpr* lane, IRExpr* word) {
    return is_zero(out, lane) ? out.apply(Iop_32Uto64, word)
                              : out.apply(Iop_32HLto64, out.apply(Iop_64HIto32, lane), word);
}

IRExpr* with_high_word(BlockBuilder& out, IRExpr* lane, IRExpr* word) {
    return out.apply(Iop_32HLto64, word, out.apply(Iop_64to32, lane));
}

IRExpr* without_stall(BlockBuilder& out, IRExpr* expression) {
    return expression->tag == Iex_Binop ? binary_without_stall(out, expression) : expression;
}

IRExpr* built_in_registers(BlockBuilder& out, IRExpr* atom) {
    if (IRExpr* low = out.operand_of(Iop_64UtoV128, atom)) {
        return zero_extended(out, low);
    }
    if (atom->tag != Iex_Const) {
        return atom;
    }
    const UShort mask = atom->Iex.Const.con->Ico.V128;
    return mask == no_bytes || mask == all_bytes ? atom : join_lanes(out, split_lanes(out, atom));
}

}  // namespace heapscope::tool
