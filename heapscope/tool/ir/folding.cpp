#include "heapscope/tool/ir/folding.h"

#include <optional>

namespace heapscope::tool {
namespace {

ULong all_ones(unsigned bits) {
    return ~0ULL >> (64 - bits);
}

Long sign_extended(ULong value, unsigned bits) {
    return static_cast<Long>(value << (64 - bits)) >> (64 - bits);
}

std::optional<ULong> value_of(const IRExpr& atom) {
    if (atom.tag != Iex_Const) {
        return std::nullopt;
    }
    const IRConst& constant = *atom.Iex.Const.con;
    switch (constant.tag) {
        case Ico_U1:
            return constant.Ico.U1;
        case Ico_U8:
            return constant.Ico.U8;
        case Ico_U16:
            return constant.Ico.U16;
        case Ico_U32:
            return constant.Ico.U32;
        case Ico_U64:
            return constant.Ico.U64;
        default:
            return std::nullopt;
    }
}

/// Keeps the low bits of `value`.
IRExpr* constant(unsigned bits, ULong value) {
    switch (bits) {
        case 1:
            return IRExpr_Const(IRConst_U1((value & 1) != 0 ? True : False));
        case 8:
            return IRExpr_Const(IRConst_U8(static_cast<UChar>(value)));
        case 16:
            return IRExpr_Const(IRConst_U16(static_cast<UShort>(value)));
        case 32:
            return IRExpr_Const(IRConst_U32(static_cast<UInt>(value)));
        default:
            return IRExpr_Const(IRConst_U64(value));
    }
}

/// An operation that widens a number or keeps its low bits. The widths are 0 for any other.
struct Conversion {
    unsigned from = 0;
    unsigned to = 0;
    bool is_signed = false;
};

Conversion conversion_of(IROp operation) {
    switch (operation) {
        case Iop_1Uto8:
            return {1, 8};
        case Iop_1Uto64:
            return {1, 64};
        case Iop_8Uto32:
            return {8, 32};
        case Iop_8Uto64:
            return {8, 64};
        case Iop_16Uto32:
            return {16, 32};
        case Iop_16Uto64:
            return {16, 64};
        case Iop_32Uto64:
            return {32, 64};
        case Iop_8Sto32:
            return {8, 32, true};
        case Iop_8Sto64:
            return {8, 64, true};
        case Iop_16Sto32:
            return {16, 32, true};
        case Iop_16Sto64:
            return {16, 64, true};
        case Iop_32Sto64:
            return {32, 64, true};
        case Iop_32to8:
            return {32, 8};
        case Iop_32to16:
            return {32, 16};
        case Iop_64to1:
            return {64, 1};
        case Iop_64to8:
            return {64, 8};
        case Iop_64to16:
            return {64, 16};
        case Iop_64to32:
            return {64, 32};
        default:
            return {};
    }
}

/// VEX numbers the basic operations in groups of four, for 8, 16, 32 and 64 bits.
struct Arithmetic {
    /// The one of its group for 8 bits, or `Iop_INVALID`.
    IROp kind = Iop_INVALID;
    unsigned bits = 0;
};

Arithmetic arithmetic_of(IROp operation) {
    static_assert(Iop_Not64 - Iop_Add8 == 12 * 4 - 1);
    if (operation < Iop_Add8 || operation > Iop_Not64) {
        return {};
    }
    const int place = (operation - Iop_Add8) % 4;
    return {static_cast<IROp>(operation - place), 8U << place};
}

IRExpr* compute(Arithmetic operation, ULong left, ULong right) {
    const unsigned bits = operation.bits;
    switch (operation.kind) {
        case Iop_Add8:
            return constant(bits, left + right);
        case Iop_Sub8:
            return constant(bits, left - right);
        case Iop_Mul8:
            return constant(bits, left * right);
        case Iop_Or8:
            return constant(bits, left | right);
        case Iop_And8:
            return constant(bits, left & right);
        case Iop_Xor8:
            return constant(bits, left ^ right);
        case Iop_Shl8:
            return right < bits ? constant(bits, left << right) : nullptr;
        case Iop_Shr8:
            return right < bits ? constant(bits, left >> right) : nullptr;
        case Iop_Sar8:
            return right < bits
                       ? constant(bits, static_cast<ULong>(sign_extended(left, bits) >> right))
                       : nullptr;
        case Iop_CmpEQ8:
            return constant(1, left == right ? 1 : 0);
        case Iop_CmpNE8:
            return constant(1, left != right ? 1 : 0);
        default:
            return nullptr;
    }
}

bool keeps_left_operand(Arithmetic operation, ULong right) {
    switch (operation.kind) {
        case Iop_Add8:
        case Iop_Sub8:
        case Iop_Or8:
        case Iop_Xor8:
        case Iop_Shl8:
        case Iop_Shr8:
        case Iop_Sar8:
            return right == 0;
        case Iop_And8:
            return right == all_ones(operation.bits);
        default:
            return false;
    }
}

}  // namespace

IRExpr* Folder::fold(const IRExpr& value) {
    const auto& parts = value.Iex;
    switch (value.tag) {
        case Iex_Unop:
            return fold_unary(parts.Unop.op, parts.Unop.arg);
        case Iex_Binop:
            return fold_binary(parts.Binop.op, parts.Binop.arg1, parts.Binop.arg2);
        case Iex_ITE:
            if (const auto condition = value_of(*parts.ITE.cond)) {
                return *condition != 0 ? parts.ITE.iftrue : parts.ITE.iffalse;
            }
            return nullptr;
        default:
            return nullptr;
    }
}

const IRExpr* Folder::unary_source(const IRExpr& atom) const {
    const bool is_defined = atom.tag == Iex_RdTmp && atom.Iex.RdTmp.tmp < defined_count_;
    const IRExpr* source = is_defined ? definitions_[atom.Iex.RdTmp.tmp] : nullptr;
    return source != nullptr && source->tag == Iex_Unop ? source : nullptr;
}

bool Folder::are_equal(const IRExpr& left, const IRExpr& right) const {
    if (eqIRAtom(&left, &right) != 0) {
        return true;
    }
    const IRExpr* one = unary_source(left);
    const IRExpr* other = unary_source(right);
    return one != nullptr && other != nullptr && one->Iex.Unop.op == other->Iex.Unop.op &&
           eqIRAtom(one->Iex.Unop.arg, other->Iex.Unop.arg) != 0;
}

IRExpr* Folder::fold_unary(IROp operation, IRExpr* operand) {
    const Conversion outer = conversion_of(operation);
    if (const auto number = value_of(*operand)) {
        if (outer.to != 0) {
            return constant(outer.to, outer.is_signed
                                          ? static_cast<ULong>(sign_extended(*number, outer.from))
                                          : *number);
        }
        if (const Arithmetic arithmetic = arithmetic_of(operation); arithmetic.kind == Iop_Not8) {
            return constant(arithmetic.bits, ~*number);
        }
        left_constants_ = true;
        return nullptr;
    }
    // Narrowing undoes widening.
    const IRExpr* source = outer.to < outer.from ? unary_source(*operand) : nullptr;
    return source != nullptr && conversion_of(source->Iex.Unop.op).from == outer.to
               ? source->Iex.Unop.arg
               : nullptr;
}

IRExpr* Folder::fold_binary(IROp operation, IRExpr* left, IRExpr* right) {
    const Arithmetic arithmetic = arithmetic_of(operation);
    const std::optional<ULong> second = value_of(*right);
    if (!second) {
        const bool is_idempotent = arithmetic.kind == Iop_And8 || arithmetic.kind == Iop_Or8;
        return is_idempotent && are_equal(*left, *right) ? left : nullptr;
    }
    if (const std::optional<ULong> first = value_of(*left)) {
        IRExpr* result = compute(arithmetic, *first, *second);
        left_constants_ = left_constants_ || result == nullptr;
        return result;
    }
    return keeps_left_operand(arithmetic, *second) ? left : nullptr;
}

}  // namespace heapscope::tool
