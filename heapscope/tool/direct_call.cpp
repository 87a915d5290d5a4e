#include "heapscope/tool/direct_call.h"

#include "heapscope/tool/allocator.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/site_finder.h"

namespace heapscope::tool {

#if HS_FAST_PATHS
namespace {

/// A request's address is in RAX, and its result goes to RDX. Returns whether it was served.
UWord serve_request(VexGuestAMD64State* guest, Addr next_instruction) {
    const auto* request = reinterpret_cast<const UWord*>(guest->guest_RAX);
    guest->guest_RIP = next_instruction;
    const CallerRegisters registers{next_instruction, guest->guest_RSP,
                                    reinterpret_cast<const std::uintptr_t*>(&guest->guest_RBP)};
    the_site_finder->caller = &registers;
    UWord result = guest->guest_RDX;
    const bool served = serve_allocator_call(VG_(get_running_tid)(), request, result) ||
                        is_request_for_memcheck_from_preload(request[0]);
    the_site_finder->caller = nullptr;
    guest->guest_RDX = result;
    return served ? 1 : 0;
}

void declare(IRDirty* call, IREffect effect, std::size_t offset) {
    auto& entry = call->fxState[call->nFxState++];
    entry.fx = effect;
    entry.offset = static_cast<UShort>(offset);
    entry.size = sizeof(ULong);
    entry.nRepeats = 0;
    entry.repeatLen = 0;
}

}  // namespace

void add_direct_call(IRSB* block) {
    if (block->jumpkind != Ijk_ClientReq || block->next->tag != Iex_Const) {
        return;
    }
    const IRTemp served = newIRTemp(block->tyenv, Ity_I64);
    IRDirty* call = unsafeIRDirty_1_N(served, 0, "serve_request",
                                      VG_(fnptr_to_fnentry)(reinterpret_cast<void*>(serve_request)),
                                      mkIRExprVec_2(IRExpr_GSPTR(), block->next));
    declare(call, Ifx_Read, offsetof(VexGuestAMD64State, guest_RAX));
    declare(call, Ifx_Read, offsetof(VexGuestAMD64State, guest_RSP));
    declare(call, Ifx_Read, offsetof(VexGuestAMD64State, guest_RBP));
    declare(call, Ifx_Modify, offsetof(VexGuestAMD64State, guest_RDX));
    declare(call, Ifx_Write, offsetof(VexGuestAMD64State, guest_RIP));
    addStmtToIRSB(block, IRStmt_Dirty(call));

    const IRTemp declined = newIRTemp(block->tyenv, Ity_I1);
    addStmtToIRSB(block, IRStmt_WrTmp(declined, IRExpr_Binop(Iop_CmpEQ64, IRExpr_RdTmp(served),
                                                             IRExpr_Const(IRConst_U64(0)))));
    addStmtToIRSB(block, IRStmt_Exit(IRExpr_RdTmp(declined), Ijk_ClientReq,
                                     block->next->Iex.Const.con, block->offsIP));
    block->jumpkind = Ijk_Boring;
}
#else
void add_direct_call(IRSB* /*block*/) {}
#endif

}  // namespace heapscope::tool
