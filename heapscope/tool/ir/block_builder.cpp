#include "heapscope/tool/ir/block_builder.h"

namespace heapscope::tool {

BlockBuilder::BlockBuilder(const IRSB& original) : block_(deepCopyIRSBExceptStmts(&original)) {
    make_room_for(original.tyenv->types_used);
}

void BlockBuilder::add(IRStmt* statement) {
    if (statement->tag == Ist_WrTmp) {
        make_room_for(statement->Ist.WrTmp.tmp);
        definitions_[statement->Ist.WrTmp.tmp] = definition(statement->Ist.WrTmp.data);
    }
    addStmtToIRSB(block_, statement);
}

IRExpr* BlockBuilder::atom(IRExpr* expression) {
    const IRTemp temporary = newIRTemp(block_->tyenv, type_of(expression));
    add(IRStmt_WrTmp(temporary, expression));
    return IRExpr_RdTmp(temporary);
}

const IRExpr* BlockBuilder::definition(const IRExpr* atom) const {
    if (atom->tag != Iex_RdTmp || atom->Iex.RdTmp.tmp >= capacity_) {
        return atom;
    }
    const IRExpr* known = definitions_[atom->Iex.RdTmp.tmp];
    return known != nullptr ? known : atom;
}

IRExpr* BlockBuilder::operand_of(IROp operation, const IRExpr* atom) const {
    const IRExpr* source = definition(atom);
    const bool matches = source->tag == Iex_Unop && source->Iex.Unop.op == operation;
    return matches ? source->Iex.Unop.arg : nullptr;
}

void BlockBuilder::make_room_for(IRTemp temporary) {
    if (temporary < capacity_) {
        return;
    }
    const IRTemp capacity = 2 * temporary + 1;
    const IRExpr** grown = new_array<const IRExpr*>(capacity);
    std::copy_n(definitions_, capacity_, grown);
    definitions_ = grown;
    capacity_ = capacity;
}

}  // namespace heapscope::tool
