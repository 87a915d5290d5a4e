#include "heapscope/tool/ir/integer_blocks.h"

#include "heapscope/tool/ir/block_builder.h"
#include "heapscope/tool/ir/known_registers.h"
#include "heapscope/tool/ir/operands.h"

namespace heapscope::tool {
namespace {

bool has_only_integers(const IRTypeEnv& temporaries) {
    return std::all_of(temporaries.types, temporaries.types + temporaries.types_used,
                       [](IRType type) { return type >= Ity_I1 && type <= Ity_I128; });
}

bool is_address(const IRConst& constant, Addr address) {
    return constant.tag == Ico_U64 && constant.Ico.U64 == address;
}

/// Replaces reads of registers whose values are known, and drops writes that nothing can see.
class RegisterPass {
public:
    RegisterPass(IRSB& block, Addr address, Int stack_pointer_offset)
        : block_(block),
          address_(address),
          stack_pointer_(GuestWords::overlapping(stack_pointer_offset, Ity_I64)) {}

    /// False at a statement that is unusual, or that jumps back to the block's start.
    bool run() {
        for (IRStmt** at = block_.stmts; at != block_.stmts + block_.stmts_used; ++at) {
            if (!visit(at)) {
                return false;
            }
        }
        drop_dead_write(block_.offsIP, Ity_I64);
        return block_.next->tag != Iex_Const || !is_address(*block_.next->Iex.Const.con, address_);
    }

private:
    bool visit(IRStmt** at) {
        auto& parts = (*at)->Ist;
        switch ((*at)->tag) {
            case Ist_NoOp:
            case Ist_IMark:
                return true;
            case Ist_WrTmp:
                return visit_value(parts.WrTmp.tmp, parts.WrTmp.data);
            case Ist_Put:
                write(at, parts.Put.offset, parts.Put.data);
                return true;
            case Ist_Store:
            case Ist_AbiHint:
                unread_words_ &= ~stack_pointer_;
                return true;
            case Ist_Exit:
                unread_words_ = 0;
                return !is_address(*parts.Exit.dst, address_);
            default:
                return false;
        }
    }

    bool visit_value(IRTemp name, IRExpr*& value) {
        const IRExprTag tag = value->tag;
        if (tag == Iex_Get) {
            const auto [offset, type] = value->Iex.Get;
            if (IRExpr* known = registers_.find(offset, type)) {
                value = known;
            } else {
                registers_.remember(offset, type, IRExpr_RdTmp(name));
                unread_words_ &= ~GuestWords::overlapping(offset, type);
            }
        }
        unread_words_ &= tag == Iex_Load ? ~stack_pointer_ : ~std::uint64_t{0};
        return tag != Iex_GetI && tag != Iex_Triop && tag != Iex_Qop;
    }

    void write(IRStmt** at, Int offset, IRExpr* value) {
        const IRType type = typeOfIRExpr(block_.tyenv, value);
        registers_.forget(offset, type);
        registers_.remember(offset, type, value);
        if (GuestWords::is_whole(offset, type)) {
            drop_dead_write(offset, type);
            unread_words_ |= GuestWords::overlapping(offset, type);
            last_writes_[GuestWords::index(offset)] = at;
        }
    }

    void drop_dead_write(Int offset, IRType type) {
        if ((unread_words_ & GuestWords::overlapping(offset, type)) != 0) {
            *last_writes_[GuestWords::index(offset)] = nothing_;
        }
    }

    IRSB& block_;
    Addr address_;
    std::uint64_t stack_pointer_;
    IRStmt* nothing_ = IRStmt_NoOp();
    KnownRegisters registers_;
    /// The registers whose last write nothing could have read yet.
    std::uint64_t unread_words_ = 0;
    std::array<IRStmt**, GuestWords::word_count> last_writes_;
};

/// Drops the values that nothing uses from a flat block that holds nothing unusual.
void remove_dead_code(IRSB& block) {
    bool* is_used = new_array<bool>(block.tyenv->types_used);
    const auto use = [=](const IRExpr* atom) {
        if (atom->tag == Iex_RdTmp) {
            is_used[atom->Iex.RdTmp.tmp] = true;
        }
    };
    use(block.next);
    IRStmt** const end = block.stmts + block.stmts_used;
    IRStmt** kept = end;
    for (IRStmt** at = end; at != block.stmts;) {
        IRStmt* statement = *--at;
        if (statement->tag == Ist_WrTmp ? is_used[statement->Ist.WrTmp.tmp]
                                        : statement->tag != Ist_NoOp) {
            visit_operands(*statement, use);
            *--kept = statement;
        }
    }
    block.stmts = kept;
    block.stmts_size = block.stmts_used = static_cast<Int>(end - kept);
}

}  // namespace

IRSB* optimize_integer_block(IRSB& block, Addr address, Int stack_pointer_offset,
                             SpecializeCall specialize_call) {
    if (!has_only_integers(*block.tyenv) ||
        !RegisterPass(block, address, stack_pointer_offset).run()) {
        return nullptr;
    }
    remove_dead_code(block);
    IRSB* folded = fold_block(block, specialize_call);
    if (folded != nullptr) {
        remove_dead_code(*folded);
    }
    return folded;
}

}  // namespace heapscope::tool
