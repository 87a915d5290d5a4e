#include "heapscope/tool/calloc_overflow.h"

#include <string_view>

#include "heapscope/tool/core.h"
#include "heapscope/tool/ir/block_builder.h"

namespace heapscope::tool {

#if HS_KNOWS_GUEST
namespace {

bool begins_replacement_of_calloc(const VgCallbackClosure& closure) {
    const HChar* symbol = nullptr;
    return closure.nraddr != closure.readdr &&
           VG_(get_fnname_raw)(VG_(current_DiEpoch)(), closure.readdr, &symbol) != 0 &&
           std::string_view(symbol).starts_with("_vgr10070") &&
           std::string_view(symbol).ends_with("_calloc");
}

}  // namespace

IRSB* catch_calloc_overflow(IRSB* block, const VgCallbackClosure& closure) {
    if (!begins_replacement_of_calloc(closure)) {
        return block;
    }
    BlockBuilder out(*block);
    IRExpr* count = out.atom(IRExpr_Get(guest::first_argument, Ity_I64));
    IRExpr* size = out.atom(IRExpr_Get(guest::second_argument, Ity_I64));
    IRExpr* excess = out.apply(Iop_128HIto64, out.apply(Iop_MullU64, count, size));
    IRExpr* fits = out.apply(Iop_CmpEQ64, excess, constant64(0));
    out.add(IRStmt_Put(guest::first_argument, out.atom(IRExpr_ITE(fits, count, constant64(1)))));
    out.add(
        IRStmt_Put(guest::second_argument, out.atom(IRExpr_ITE(fits, size, constant64(SIZE_MAX)))));
    for (IRStmt* statement : statements(*block)) {
        out.add(statement);
    }
    return out.block();
}
#else
IRSB* catch_calloc_overflow(IRSB* block, const VgCallbackClosure& /*closure*/) {
    return block;
}
#endif

}  // namespace heapscope::tool
