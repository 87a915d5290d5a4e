#include "heapscope/tool/ir/flatten.h"

#include <array>

#include "heapscope/tool/ir/block_builder.h"

namespace heapscope::tool {
namespace {

/// The atoms that registers are known to hold.
class KnownRegisters {
public:
    IRExpr* find(Int offset, IRType type) const {
        const auto* end = entries_.begin() + count_;
        const auto* found = std::find_if(entries_.begin(), end, [=](const Entry& entry) {
            return entry.begin == offset && entry.type == type;
        });
        return found != end ? found->value : nullptr;
    }

    void forget(Int offset, IRType type) {
        const Int end = offset + sizeofIRType(type);
        for (std::size_t at = count_; at-- > 0;) {
            if (entries_[at].begin < end && offset < entries_[at].end) {
                entries_[at] = entries_[--count_];
            }
        }
    }

    /// False if there is no room.
    bool remember(Int offset, IRType type, IRExpr* value) {
        if (count_ == entries_.size()) {
            return false;
        }
        entries_[count_++] = {offset, offset + sizeofIRType(type), type, value};
        return true;
    }

private:
    struct Entry {
        Int begin;
        Int end;
        IRType type;
        IRExpr* value;
    };

    std::array<Entry, 64> entries_;
    std::size_t count_ = 0;
};

class Flattener {
public:
    explicit Flattener(const IRSB& decoded)
        : values_(new_table<IRExpr>(decoded.tyenv->types_used)) {
        flat_->tyenv = decoded.tyenv;
        flat_->jumpkind = decoded.jumpkind;
        flat_->offsIP = decoded.offsIP;
        flat_->stmts_size = 2 * decoded.stmts_used + 1;
        flat_->stmts = static_cast<IRStmt**>(LibVEX_Alloc(flat_->stmts_size * sizeof(void*)));
    }

    void add(IRStmt* statement) {
        auto& parts = statement->Ist;
        switch (statement->tag) {
            case Ist_NoOp:  // VEX keeps these as room for a check of self-modifying code.
            case Ist_IMark:
                return emit(statement);
            case Ist_WrTmp:
                values_[parts.WrTmp.tmp] = atom(parts.WrTmp.data, parts.WrTmp.tmp);
                return;
            case Ist_Put:
                return put(parts.Put.offset, atom(parts.Put.data));
            case Ist_Store:
                return emit(
                    IRStmt_Store(parts.Store.end, atom(parts.Store.addr), atom(parts.Store.data)));
            case Ist_AbiHint:
                return emit(IRStmt_AbiHint(atom(parts.AbiHint.base), parts.AbiHint.len,
                                           atom(parts.AbiHint.nia)));
            case Ist_Exit: {
                IRExpr* guard = atom(parts.Exit.guard);
                is_usual_ = is_usual_ && guard->tag != Iex_Const;
                return emit(IRStmt_Exit(guard, parts.Exit.jk, parts.Exit.dst, parts.Exit.offsIP));
            }
            default:
                is_usual_ = false;
        }
    }

    bool is_usual() const { return is_usual_; }

    IRSB* finish(IRExpr* next) {
        flat_->next = atom(next);
        // VEX knows a conditional jump by the exit being last.
        const IRStmt* last = flat_->stmts_used > 0 ? flat_->stmts[flat_->stmts_used - 1] : nullptr;
        if (last != nullptr && last->tag == Ist_Put && last->Ist.Put.offset == flat_->offsIP &&
            last->Ist.Put.data == flat_->next) {
            --flat_->stmts_used;
        }
        return is_usual_ ? flat_ : nullptr;
    }

private:
    /// If the value needs a temporary, it takes `name` or else a new one.
    IRExpr* atom(IRExpr* tree, IRTemp name = IRTemp_INVALID) {
        auto& parts = tree->Iex;
        switch (tree->tag) {
            case Iex_RdTmp: {
                // Data that is decoded on trial has never been checked for sense.
                IRExpr* value = values_[parts.RdTmp.tmp];
                return value != nullptr ? value : tree;
            }
            case Iex_Const:
                // In a temporary, equal ones can be shared.
                return parts.Const.con->tag == Ico_F64i ? assign(name, tree) : tree;
            case Iex_Get:
                return get(tree, name);
            case Iex_Load:
                return assign(name,
                              IRExpr_Load(parts.Load.end, parts.Load.ty, atom(parts.Load.addr)));
            case Iex_Unop:
                return assign(name, IRExpr_Unop(parts.Unop.op, atom(parts.Unop.arg)));
            case Iex_Binop:
                return assign(name, IRExpr_Binop(parts.Binop.op, atom(parts.Binop.arg1),
                                                 atom(parts.Binop.arg2)));
            case Iex_Triop: {
                const IRTriop& call = *parts.Triop.details;
                return assign(
                    name, IRExpr_Triop(call.op, atom(call.arg1), atom(call.arg2), atom(call.arg3)));
            }
            case Iex_ITE:
                return assign(name, IRExpr_ITE(atom(parts.ITE.cond), atom(parts.ITE.iftrue),
                                               atom(parts.ITE.iffalse)));
            case Iex_CCall:
                return assign(name, IRExpr_CCall(parts.CCall.cee, parts.CCall.retty,
                                                 atoms(parts.CCall.args)));
            default:
                is_usual_ = false;
                return assign(name, tree);
        }
    }

    IRExpr** atoms(IRExpr** trees) {
        IRExpr** result = shallowCopyIRExprVec(trees);
        for (IRExpr** each = result; *each != nullptr; ++each) {
            *each = atom(*each);
        }
        return result;
    }

    IRExpr* get(IRExpr* read, IRTemp name) {
        const auto [offset, type] = read->Iex.Get;
        IRExpr* value = registers_.find(offset, type);
        if (value == nullptr) {
            value = assign(name, read);
            is_usual_ = registers_.remember(offset, type, value) && is_usual_;
        }
        return value;
    }

    void put(Int offset, IRExpr* value) {
        const IRType type = typeOfIRExpr(flat_->tyenv, value);
        registers_.forget(offset, type);
        is_usual_ = registers_.remember(offset, type, value) && is_usual_;
        emit(IRStmt_Put(offset, value));
    }

    IRExpr* assign(IRTemp name, IRExpr* value) {
        if (name == IRTemp_INVALID) {
            name = newIRTemp(flat_->tyenv, typeOfIRExpr(flat_->tyenv, value));
        }
        emit(IRStmt_WrTmp(name, value));
        return IRExpr_RdTmp(name);
    }

    void emit(IRStmt* statement) { addStmtToIRSB(flat_, statement); }

    IRSB* flat_ = emptyIRSB();
    /// By temporary of the decoded block: the atom that stands for it.
    IRExpr** values_;
    KnownRegisters registers_;
    bool is_usual_ = true;
};

}  // namespace

IRSB* flatten_decoded_block(const IRSB& decoded) {
    Flattener flattener(decoded);
    for (IRStmt* statement : statements(decoded)) {
        flattener.add(statement);
        if (!flattener.is_usual()) {
            return nullptr;
        }
    }
    return flattener.finish(decoded.next);
}

}  // namespace heapscope::tool
