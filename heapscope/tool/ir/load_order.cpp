#include "heapscope/tool/ir/load_order.h"

#include "heapscope/tool/ir/block_builder.h"

namespace heapscope::tool {
namespace {

/// Follows the latest load until something is certain to have made VEX carry it out.
class PendingLoad {
public:
    explicit PendingLoad(const IRSB& block)
        : loads_(new_array<const IRStmt*>(block.tyenv->types_used)) {}

    bool exists() const { return load_ != nullptr; }
    void settle() { load_ = nullptr; }
    bool feeds(const IRExpr* atom) const { return exists() && load_behind(atom) == load_; }

    void note_assignment(const IRStmt& statement) {
        const IRExpr& value = *statement.Ist.WrTmp.data;
        if (value.tag == Iex_Load) {
            load_ = &statement;
        }
        if (value.tag == Iex_Load || uses_load(value)) {
            loads_[statement.Ist.WrTmp.tmp] = load_;
        }
    }

private:
    const IRStmt* load_behind(const IRExpr* atom) const {
        return atom->tag == Iex_RdTmp ? loads_[atom->Iex.RdTmp.tmp] : nullptr;
    }

    bool uses_load(const IRExpr& value) const {
        switch (value.tag) {
            case Iex_Unop:
                return feeds(value.Iex.Unop.arg);
            case Iex_Binop:
                return feeds(value.Iex.Binop.arg1) || feeds(value.Iex.Binop.arg2);
            case Iex_Triop:
                return feeds(value.Iex.Triop.details->arg2) || feeds(value.Iex.Triop.details->arg3);
            default:
                return feeds(&value);
        }
    }

    /// For each temporary, the load that it was computed from.
    const IRStmt** loads_;
    const IRStmt* load_ = nullptr;
};

bool is_load(const IRStmt& statement) {
    return statement.tag == Ist_WrTmp && statement.Ist.WrTmp.data->tag == Iex_Load;
}

}  // namespace

IRSB* keep_loads_in_order(IRSB* block) {
    IRSB* ordered = deepCopyIRSBExceptStmts(block);
    PendingLoad pending(*block);
    Addr instruction = 0;
    Addr loading_instruction = 0;
    // No load is moved past a write to the instruction pointer. This one changes nothing.
    const auto force_load = [&] {
        if (pending.exists()) {
            addStmtToIRSB(ordered, IRStmt_Put(block->offsIP, mkIRExpr_HWord(loading_instruction)));
        }
    };
    for (IRStmt* statement : statements(*block)) {
        if (statement->tag == Ist_IMark) {
            instruction = statement->Ist.IMark.addr;
        } else if (statement->tag == Ist_WrTmp) {
            if (is_load(*statement)) {
                force_load();
                loading_instruction = instruction;
            }
            pending.note_assignment(*statement);
        } else if (statement->tag == Ist_Put) {
            if (statement->Ist.Put.offset != block->offsIP &&
                !pending.feeds(statement->Ist.Put.data)) {
                force_load();
            }
            pending.settle();
        } else if (statement->tag == Ist_PutI) {
            force_load();
            pending.settle();
        }
        addStmtToIRSB(ordered, statement);
    }
    return ordered;
}

}  // namespace heapscope::tool
