// Quicker forms of two small functions that VEX calls for every block and every expression. The
// linker's --wrap sends their callers here.
#include <array>

#include "heapscope/tool/valgrind.h"

namespace {

/// Few blocks have more statements or temporaries. VEX begins with room for 8, and doubles it.
constexpr Int usual_block_size = 128;

constinit std::array<IRType, Iop_LAST - Iop_INVALID> result_types{};

/// VEX searches a large `switch` each time.
IRType result_type(IROp operation) {
    IRType& type = result_types[operation - Iop_INVALID];
    if (type == IRType{}) [[unlikely]] {
        IRType operand{};
        typeOfPrimop(operation, &type, &operand, &operand, &operand, &operand);
    }
    return type;
}

}  // namespace

extern "C" {

decltype(emptyIRSB) __real_emptyIRSB;
decltype(typeOfIRExpr) __real_typeOfIRExpr;

IRSB* __wrap_emptyIRSB() {
    IRSB* block = __real_emptyIRSB();
    block->stmts = static_cast<IRStmt**>(LibVEX_Alloc(usual_block_size * sizeof(void*)));
    block->stmts_size = usual_block_size;
    block->tyenv->types = static_cast<IRType*>(LibVEX_Alloc(usual_block_size * sizeof(IRType)));
    block->tyenv->types_size = usual_block_size;
    return block;
}

IRType __wrap_typeOfIRExpr(const IRTypeEnv* temporaries, const IRExpr* value) {
    if (value->tag == Iex_RdTmp) {
        return temporaries->types[value->Iex.RdTmp.tmp];
    }
    if (value->tag == Iex_Unop || value->tag == Iex_Binop) {
        return result_type(value->tag == Iex_Unop ? value->Iex.Unop.op : value->Iex.Binop.op);
    }
    return __real_typeOfIRExpr(temporaries, value);
}

}  // extern "C"
