// While a thread runs, the count is kept in one of its shadow registers, which generated code
// reaches without loading an address. The register is set at each entry to generated code, so it
// does not matter that signal frames restore it and that new threads inherit it.
#include "heapscope/tool/ir/instruction_count.h"

#include "heapscope/tool/ir/block_builder.h"

namespace heapscope::tool {
namespace {

#if defined(VG_BIGENDIAN)
constexpr IREndness host_byte_order = Iend_BE;
#else
constexpr IREndness host_byte_order = Iend_LE;
#endif

constexpr Int shadow_area = 1;
constexpr Int offset_in_shadow = 0;

constinit ThreadId counting_thread = VG_INVALID_THREADID;
/// The count when a thread last left generated code.
constinit std::uint64_t settled_count = 0;
/// A copy of the register during a helper at the end of a block, and zero otherwise. Allocations
/// are served there, and asking the core for the register would be a twentieth of their cost.
constinit std::uint64_t count_in_helper = 0;

/// Emits the updates of one block. The register is read once, however many exits there are.
class CountUpdater {
public:
    CountUpdater(IRSB* block, const VexGuestLayout& layout)
        : block_(block), offset_(shadow_area * layout.total_sizeB + offset_in_shadow) {}

    void count_one() { ++pending_; }

    void update() {
        if (pending_ == 0) {
            return;
        }
        if (count_ == nullptr) {
            count_ = assign(IRExpr_Get(offset_, Ity_I64));
        }
        count_ = assign(IRExpr_Binop(Iop_Add64, count_, constant64(pending_)));
        addStmtToIRSB(block_, IRStmt_Put(offset_, count_));
        pending_ = 0;
    }

    void call_with_exact_count(IRStmt* call) {
        update();
        publish(count_ != nullptr ? count_ : constant64(0));
        addStmtToIRSB(block_, call);
        publish(constant64(0));
    }

private:
    void publish(IRExpr* count) {
        IRExpr* address = mkIRExpr_HWord(reinterpret_cast<HWord>(&count_in_helper));
        addStmtToIRSB(block_, IRStmt_Store(host_byte_order, address, count));
    }

    IRExpr* assign(IRExpr* value) {
        const IRTemp temporary = newIRTemp(block_->tyenv, Ity_I64);
        addStmtToIRSB(block_, IRStmt_WrTmp(temporary, value));
        return IRExpr_RdTmp(temporary);
    }

    IRSB* block_;
    Int offset_;
    IRExpr* count_ = nullptr;
    ULong pending_ = 0;
};

Int index_of_last_instruction(const IRSB& block) {
    Int index = block.stmts_used - 1;
    while (index >= 0 && block.stmts[index]->tag != Ist_IMark) {
        --index;
    }
    return index;
}

}  // namespace

IRSB* count_instructions(IRSB* block, const VexGuestLayout& layout) {
    IRSB* counted = deepCopyIRSBExceptStmts(block);
    CountUpdater updater(counted, layout);
    const Int last_instruction = index_of_last_instruction(*block);
    for (Int index = 0; index < block->stmts_used; ++index) {
        IRStmt* statement = block->stmts[index];
        if (statement->tag == Ist_IMark) {
            updater.count_one();
        } else if (statement->tag == Ist_Exit) {
            updater.update();
        }
        if (statement->tag == Ist_Dirty && index > last_instruction) {
            updater.call_with_exact_count(statement);
        } else if (statement->tag != Ist_NoOp) {
            addStmtToIRSB(counted, statement);
        }
    }
    updater.update();
    return counted;
}

std::uint64_t executed_instructions() {
    if (count_in_helper != 0) {
        return count_in_helper;
    }
    if (counting_thread == VG_INVALID_THREADID) {
        return settled_count;
    }
    std::uint64_t count = 0;
    VG_(get_shadow_regs_area)
    (counting_thread, reinterpret_cast<UChar*>(&count), shadow_area, offset_in_shadow,
     sizeof count);
    return count;
}

void on_enter_client_code(ThreadId thread) {
    const auto* count = reinterpret_cast<const UChar*>(&settled_count);
    VG_(set_shadow_regs_area)(thread, shadow_area, offset_in_shadow, sizeof settled_count, count);
    counting_thread = thread;
}

void on_leave_client_code() {
    settled_count = executed_instructions();
    count_in_helper = 0;  // A fault may have cut a helper short.
    counting_thread = VG_INVALID_THREADID;
}

}  // namespace heapscope::tool
