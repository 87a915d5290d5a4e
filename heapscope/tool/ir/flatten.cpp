#include "heapscope/tool/ir/flatten.h"

#include "heapscope/tool/ir/block_builder.h"
#include "heapscope/tool/ir/folding.h"
#include "heapscope/tool/ir/known_registers.h"

namespace heapscope::tool {
namespace {

class Flattener {
public:
    /// Appends to `flat`. It folds constants only if it is given the last two arguments.
    Flattener(const IRSB& source, IRSB& flat, Folder* folder = nullptr,
              SpecializeCall specialize_call = nullptr)
        : source_(source),
          flat_(flat),
          folder_(folder),
          specialize_call_(specialize_call),
          values_(new_array<IRExpr*>(source.tyenv->types_used)) {}

    /// False if the block holds anything unusual.
    bool run() {
        for (IRStmt* statement : statements(source_)) {
            add(statement);
            if (!is_usual_) {
                return false;
            }
        }
        IRExpr* next = atom(source_.next);
        if (is_usual_) {
            finish(next);
        }
        return is_usual_;
    }

private:
    void add(IRStmt* statement) {
        auto& parts = statement->Ist;
        switch (statement->tag) {
            case Ist_NoOp:  // VEX keeps these as room for a check of self-modifying code.
            case Ist_IMark:
                return emit(statement);
            case Ist_WrTmp:
                values_[parts.WrTmp.tmp] = atom(parts.WrTmp.data);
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
                if (folder_ != nullptr && guard->tag == Iex_Const &&
                    guard->Iex.Const.con->Ico.U1 == 0) {
                    return;
                }
                is_usual_ = is_usual_ && guard->tag != Iex_Const;
                return emit(IRStmt_Exit(guard, parts.Exit.jk, parts.Exit.dst, parts.Exit.offsIP));
            }
            default:
                is_usual_ = false;
        }
    }

    void finish(IRExpr* next) {
        flat_.next = next;
        flat_.jumpkind = source_.jumpkind;
        flat_.offsIP = source_.offsIP;
        // VEX recognises a conditional jump only if the exit is the last statement, so drop a final
        // write of the instruction pointer.
        const IRStmt* last = flat_.stmts_used > 0 ? flat_.stmts[flat_.stmts_used - 1] : nullptr;
        if (last != nullptr && last->tag == Ist_Put && last->Ist.Put.offset == flat_.offsIP &&
            last->Ist.Put.data == flat_.next) {
            --flat_.stmts_used;
        }
    }

    IRExpr* atom(IRExpr* tree) {
        if (tree->tag == Iex_RdTmp && values_[tree->Iex.RdTmp.tmp] != nullptr) [[likely]] {
            return values_[tree->Iex.RdTmp.tmp];
        }
        return new_atom(tree);
    }

    IRExpr* new_atom(IRExpr* tree) {
        auto& parts = tree->Iex;
        switch (tree->tag) {
            case Iex_Const:
                // A floating-point constant goes into a temporary, so that VEX can share equal
                // ones.
                return parts.Const.con->tag == Ico_F64i ? assign(tree) : tree;
            case Iex_Get:
                return get(tree);
            case Iex_Load:
                return assign(IRExpr_Load(parts.Load.end, parts.Load.ty, atom(parts.Load.addr)));
            case Iex_Unop:
                return assign(IRExpr_Unop(parts.Unop.op, atom(parts.Unop.arg)));
            case Iex_Binop:
                return assign(
                    IRExpr_Binop(parts.Binop.op, atom(parts.Binop.arg1), atom(parts.Binop.arg2)));
            case Iex_Triop: {
                const IRTriop& triple = *parts.Triop.details;
                return assign(IRExpr_Triop(triple.op, atom(triple.arg1), atom(triple.arg2),
                                           atom(triple.arg3)));
            }
            case Iex_ITE:
                return assign(IRExpr_ITE(atom(parts.ITE.cond), atom(parts.ITE.iftrue),
                                         atom(parts.ITE.iffalse)));
            case Iex_CCall:
                return call(*tree);
            default:
                // This includes a temporary that was never assigned, which occurs when VEX
                // speculatively decodes data.
                is_usual_ = false;
                return IRExpr_RdTmp(newIRTemp(flat_.tyenv, typeOfIRExpr(source_.tyenv, tree)));
        }
    }

    IRExpr* call(const IRExpr& tree) {
        const auto [callee, type, trees] = tree.Iex.CCall;
        IRExpr** arguments = atoms(trees);
        if (specialize_call_ != nullptr) {
            // The result is flattened too, so its operands must be temporaries of the source.
            IRExpr** known = shallowCopyIRExprVec(trees);
            for (std::size_t i = 0; known[i] != nullptr; ++i) {
                known[i] = arguments[i]->tag == Iex_Const ? arguments[i] : known[i];
            }
            if (IRExpr* plain = specialize_call_(callee->name, known, nullptr, 0)) {
                return atom(plain);
            }
        }
        return assign(IRExpr_CCall(callee, type, arguments));
    }

    IRExpr** atoms(IRExpr** trees) {
        IRExpr** result = shallowCopyIRExprVec(trees);
        for (IRExpr** each = result; *each != nullptr; ++each) {
            *each = atom(*each);
        }
        return result;
    }

    IRExpr* get(IRExpr* read) {
        const auto [offset, type] = read->Iex.Get;
        IRExpr* value = registers_.find(offset, type);
        if (value == nullptr) {
            value = assign(read);
            is_usual_ = registers_.remember(offset, type, value) && is_usual_;
        }
        return value;
    }

    void put(Int offset, IRExpr* value) {
        const IRType type = typeOfIRExpr(flat_.tyenv, value);
        registers_.forget(offset, type);
        is_usual_ = registers_.remember(offset, type, value) && is_usual_;
        emit(IRStmt_Put(offset, value));
    }

    IRExpr* assign(IRExpr* value) {
        if (IRExpr* folded = folder_ != nullptr ? folder_->fold(*value) : nullptr) {
            return folded;
        }
        const IRTemp name = newIRTemp(flat_.tyenv, typeOfIRExpr(flat_.tyenv, value));
        if (folder_ != nullptr) {
            folder_->define(name, value);
        }
        emit(IRStmt_WrTmp(name, value));
        return IRExpr_RdTmp(name);
    }

    void emit(IRStmt* statement) { addStmtToIRSB(&flat_, statement); }

    const IRSB& source_;
    IRSB& flat_;
    Folder* folder_;
    SpecializeCall specialize_call_;
    /// For each temporary of the source, the atom that replaces it.
    IRExpr** values_;
    KnownRegisters registers_;
    bool is_usual_ = true;
};

}  // namespace

IRSB* flatten_block(const IRSB& block) {
    IRSB* flat = emptyIRSB();
    return Flattener(block, *flat).run() ? flat : nullptr;
}

IRSB* fold_block(const IRSB& block, SpecializeCall specialize_call) {
    IRSB* flat = emptyIRSB();
    Folder folder;
    return Flattener(block, *flat, &folder, specialize_call).run() && !folder.left_constants()
               ? flat
               : nullptr;
}

bool append_block(IRSB& first, const IRSB& second) {
    const Int statement_count = first.stmts_used;
    if (Flattener(second, first).run()) {
        return true;
    }
    first.stmts_used = statement_count;
    return false;
}

}  // namespace heapscope::tool
