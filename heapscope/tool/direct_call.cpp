#include "heapscope/tool/direct_call.h"

#include "heapscope/tool/allocator.h"
#include "heapscope/tool/core.h"
#include "heapscope/tool/site_finder.h"

namespace heapscope::tool {

#if HS_KNOWS_GUEST
namespace {

/// Returns whether the request was served.
[[gnu::used]] UWord serve_request(UWord* state,
                                  Addr next_instruction) __asm__("heapscope_serve_request");

UWord serve_request(UWord* state, Addr next_instruction) {
    const auto word = [=](Int offset) -> UWord& { return state[offset / sizeof(UWord)]; };
    const auto* request = reinterpret_cast<const UWord*>(word(guest::request));
    word(guest::instruction) = next_instruction;
    const CallerRegisters registers{next_instruction, word(guest::stack_pointer),
                                    &word(guest::frame_pointer)};
    the_site_finder->caller = &registers;
    UWord result = word(guest::result);
    const bool served = serve_allocator_call(VG_(get_running_tid)(), request, result) ||
                        is_request_for_memcheck_from_preload(request[0]);
    the_site_finder->caller = nullptr;
    word(guest::result) = result;
    return served ? 1 : 0;
}

#if defined(VGA_arm64)
/// VEX cannot pass the guest state to a helper on arm64, but generated code always has it in x21.
extern "C" void heapscope_serve_with_state();

asm(R"(
    .pushsection .text
    .balign 4
heapscope_serve_with_state:
    mov x0, x21
    b heapscope_serve_request
    .popsection
)");
#endif

IRDirty* call_to_serve(IRTemp served, IRExpr* next_instruction) {
#if defined(VGA_arm64)
    void* const helper = reinterpret_cast<void*>(heapscope_serve_with_state);
    IRExpr* const state = IRExpr_Const(IRConst_U64(0));
#else
    void* const helper = reinterpret_cast<void*>(serve_request);
    IRExpr* const state = IRExpr_GSPTR();
#endif
    return unsafeIRDirty_1_N(served, 0, "serve_request", helper,
                             mkIRExprVec_2(state, next_instruction));
}

void declare(IRDirty* call, IREffect effect, Int offset) {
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
    IRDirty* call = call_to_serve(served, block->next);
    declare(call, Ifx_Read, guest::request);
    declare(call, Ifx_Read, guest::stack_pointer);
    declare(call, Ifx_Read, guest::frame_pointer);
#if defined(VGA_arm64)
    declare(call, Ifx_Read, guest::link_register);
#endif
    declare(call, Ifx_Modify, guest::result);
    declare(call, Ifx_Write, guest::instruction);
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
