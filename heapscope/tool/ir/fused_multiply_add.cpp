#include "heapscope/tool/ir/fused_multiply_add.h"

#include "heapscope/tool/core.h"

#if HS_EMULATED_MULTIPLY_ADD

#include <bit>

#include "heapscope/tool/ir/block_builder.h"

namespace heapscope::tool {
namespace {

constexpr ULong sign_bit_64 = 1ULL << 63;
constexpr UInt sign_bit_32 = 1U << 31;

/// Zero, or so far from overflow and underflow that every step of the emulation is exact.
bool is_ordinary(ULong bits) {
    constexpr ULong exponent_bias = 1023;
    constexpr ULong largest_exponent = 400;
    const ULong magnitude = bits & ~sign_bit_64;
    return magnitude == 0 ||
           (magnitude >> 52) - (exponent_bias - largest_exponent) <= 2 * largest_exponent;
}

// The emulation differs from the hardware for NaNs, extreme values and the sign of zero. Those
// cases still use it, so that a program computes the same bits under every Valgrind tool.
[[gnu::target("fma")]] ULong multiply_add_64(ULong x_bits, ULong y_bits, ULong z_bits) {
    auto x = std::bit_cast<double>(x_bits);
    auto y = std::bit_cast<double>(y_bits);
    auto z = std::bit_cast<double>(z_bits);
    double result = __builtin_fma(x, y, z);
    if (!is_ordinary(x_bits) || !is_ordinary(y_bits) || !is_ordinary(z_bits) ||
        std::bit_cast<ULong>(result) == sign_bit_64) {
        h_generic_calc_MAddF64(&result, &x, &y, &z);
    }
    return std::bit_cast<ULong>(result);
}

[[gnu::target("fma")]] ULong multiply_add_32(ULong x_bits, ULong y_bits, ULong z_bits) {
    auto x = std::bit_cast<float>(static_cast<UInt>(x_bits));
    auto y = std::bit_cast<float>(static_cast<UInt>(y_bits));
    auto z = std::bit_cast<float>(static_cast<UInt>(z_bits));
    float result = __builtin_fmaf(x, y, z);
    if (__builtin_isnan(result) != 0) {
        h_generic_calc_MAddF32(&result, &x, &y, &z);
    }
    return std::bit_cast<UInt>(result);
}

const IRQop* as_multiply_add(const IRExpr& expression) {
    if (expression.tag != Iex_Qop) {
        return nullptr;
    }
    const IRQop* details = expression.Iex.Qop.details;
    return details->op == Iop_MAddF64 || details->op == Iop_MAddF32 ? details : nullptr;
}

/// Helpers take integers, and VEX's conversions are slow. So, where that is cheap, each
/// floating-point temporary is also computed as an integer with the same bits. VEX drops whichever
/// of the two is unused.
class Rewriter {
public:
    explicit Rewriter(const IRSB& original)
        : out_(original), bits_(new_array<IRExpr*>(original.tyenv->types_used)) {}

    IRSB* block() const { return out_.block(); }

    void add(IRStmt* statement) {
        if (statement->tag == Ist_Put && bits_of(statement->Ist.Put.data) != nullptr) {
            out_.add(IRStmt_Put(statement->Ist.Put.offset, bits_of(statement->Ist.Put.data)));
            return;
        }
        out_.add(statement);
        if (statement->tag == Ist_WrTmp) {
            const IRType type = out_.type_of(statement->Ist.WrTmp.data);
            if (type == Ity_F64 || type == Ity_F32) {
                bits_[statement->Ist.WrTmp.tmp] =
                    compute_bits(*statement->Ist.WrTmp.data, type == Ity_F64 ? Ity_I64 : Ity_I32);
            }
        }
    }

private:
    IRExpr* bits_of(const IRExpr* atom) const {
        return atom->tag == Iex_RdTmp ? bits_[atom->Iex.RdTmp.tmp] : nullptr;
    }

    IRExpr* compute_bits(const IRExpr& value, IRType type) {
        switch (value.tag) {
            case Iex_RdTmp:
                return bits_of(&value);
            case Iex_Get:
                return out_.atom(IRExpr_Get(value.Iex.Get.offset, type));
            case Iex_Load:
                return out_.atom(IRExpr_Load(value.Iex.Load.end, type, value.Iex.Load.addr));
            case Iex_Unop:
                return compute_unary_bits(value.Iex.Unop.op, value.Iex.Unop.arg);
            default:
                const IRQop* operation = as_multiply_add(value);
                return operation != nullptr ? call_helper(*operation) : nullptr;
        }
    }

    IRExpr* compute_unary_bits(IROp operation, IRExpr* operand) {
        if (operation == Iop_ReinterpI64asF64 || operation == Iop_ReinterpI32asF32) {
            return operand;
        }
        IRExpr* bits = bits_of(operand);
        if (bits != nullptr && operation == Iop_NegF64) {
            return out_.apply(Iop_Xor64, bits, constant64(sign_bit_64));
        }
        if (bits != nullptr && operation == Iop_NegF32) {
            return out_.apply(Iop_Xor32, bits, IRExpr_Const(IRConst_U32(sign_bit_32)));
        }
        return nullptr;
    }

    /// Like VEX, this ignores the rounding mode in the first operand.
    IRExpr* call_helper(const IRQop& operation) {
        IRExpr* x = bits_of(operation.arg2);
        IRExpr* y = bits_of(operation.arg3);
        IRExpr* z = bits_of(operation.arg4);
        if (x == nullptr || y == nullptr || z == nullptr) {
            return nullptr;
        }
        if (operation.op == Iop_MAddF64) {
            return call("multiply_add_64", multiply_add_64, mkIRExprVec_3(x, y, z));
        }
        IRExpr** words = mkIRExprVec_3(out_.apply(Iop_32Uto64, x), out_.apply(Iop_32Uto64, y),
                                       out_.apply(Iop_32Uto64, z));
        return out_.apply(Iop_64to32, call("multiply_add_32", multiply_add_32, words));
    }

    IRExpr* call(const HChar* name, ULong (*helper)(ULong, ULong, ULong), IRExpr** arguments) {
        return out_.atom(
            mkIRExprCCall(Ity_I64, 0, name, reinterpret_cast<void*>(helper), arguments));
    }

    BlockBuilder out_;
    IRExpr** bits_;
};

bool processor_has_multiply_add() {
    __builtin_cpu_init();  // Constructors do not run in a tool.
    return __builtin_cpu_supports("fma");
}

}  // namespace

IRSB* use_hardware_multiply_add(IRSB* block) {
    const auto is_multiply_add = [](const IRStmt* statement) {
        return statement->tag == Ist_WrTmp &&
               as_multiply_add(*statement->Ist.WrTmp.data) != nullptr;
    };
    if (!any_statement(*block, is_multiply_add) || !processor_has_multiply_add()) {
        return block;
    }
    Rewriter rewriter(*block);
    for (IRStmt* statement : statements(*block)) {
        rewriter.add(statement);
    }
    return rewriter.block();
}

}  // namespace heapscope::tool

#else

IRSB* heapscope::tool::use_hardware_multiply_add(IRSB* block) {
    return block;
}

#endif
