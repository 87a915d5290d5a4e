// The operands of the statements and expressions that blocks of integers usually consist of.
#pragma once

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Calls `visit(IRExpr*&)` for each operand. False for an unusual expression.
template <typename Visit>
bool visit_operands(IRExpr& value, Visit visit) {
    auto& parts = value.Iex;
    switch (value.tag) {
        case Iex_Get:
        case Iex_Const:
        case Iex_RdTmp:
            return true;
        case Iex_Load:
            visit(parts.Load.addr);
            return true;
        case Iex_Unop:
            visit(parts.Unop.arg);
            return true;
        case Iex_Binop:
            visit(parts.Binop.arg1);
            visit(parts.Binop.arg2);
            return true;
        case Iex_ITE:
            visit(parts.ITE.cond);
            visit(parts.ITE.iftrue);
            visit(parts.ITE.iffalse);
            return true;
        case Iex_CCall:
            for (IRExpr** each = parts.CCall.args; *each != nullptr; ++each) {
                visit(*each);
            }
            return true;
        default:
            return false;
    }
}

/// The same for a flat statement, whose operands are all atoms.
template <typename Visit>
bool visit_operands(IRStmt& statement, Visit visit) {
    auto& parts = statement.Ist;
    switch (statement.tag) {
        case Ist_NoOp:
        case Ist_IMark:
            return true;
        case Ist_WrTmp:
            if (parts.WrTmp.data->tag == Iex_RdTmp) {
                visit(parts.WrTmp.data);
                return true;
            }
            return visit_operands(*parts.WrTmp.data, visit);
        case Ist_Put:
            visit(parts.Put.data);
            return true;
        case Ist_Store:
            visit(parts.Store.addr);
            visit(parts.Store.data);
            return true;
        case Ist_AbiHint:
            visit(parts.AbiHint.base);
            visit(parts.AbiHint.nia);
            return true;
        case Ist_Exit:
            visit(parts.Exit.guard);
            return true;
        default:
            return false;
    }
}

}  // namespace heapscope::tool
