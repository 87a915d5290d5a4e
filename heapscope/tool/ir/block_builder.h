// What every pass needs to write a block of flat IR.
#pragma once

#include <algorithm>
#include <span>

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

inline IRExpr* constant64(ULong value) {
    return IRExpr_Const(IRConst_U64(value));
}

inline std::span<IRStmt* const> statements(const IRSB& block) {
    return {block.stmts, static_cast<std::size_t>(block.stmts_used)};
}

template <typename Predicate>
bool any_statement(const IRSB& block, Predicate predicate) {
    return std::any_of(block.stmts, block.stmts + block.stmts_used, predicate);
}

/// An array of zeros in VEX's arena, which is emptied after each translation.
template <typename T>
T* new_array(std::size_t size) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may well be a pointer
    auto* array = static_cast<T*>(LibVEX_Alloc(size * sizeof(T)));
    std::fill_n(array, size, T{});
    return array;
}

/// Builds the successor of a block, statement by statement, and remembers how each temporary was
/// computed. An *atom* is a temporary or a constant: flat IR allows no other operand.
class BlockBuilder {
public:
    explicit BlockBuilder(const IRSB& original);

    IRSB* block() const { return block_; }
    IRType type_of(const IRExpr* expression) const {
        return typeOfIRExpr(block_->tyenv, expression);
    }

    void add(IRStmt* statement);

    /// Assigns `expression` to a new temporary, which it returns. VEX drops those left unused.
    IRExpr* atom(IRExpr* expression);
    IRExpr* apply(IROp operation, IRExpr* operand) { return atom(IRExpr_Unop(operation, operand)); }
    IRExpr* apply(IROp operation, IRExpr* left, IRExpr* right) {
        return atom(IRExpr_Binop(operation, left, right));
    }

    /// The expression that computed `atom`, seen through copies; the atom itself if none is known.
    const IRExpr* definition(const IRExpr* atom) const;

    /// The `x` of an atom that was computed as `operation(x)`, or null.
    IRExpr* operand_of(IROp operation, const IRExpr* atom) const;

private:
    void make_room_for(IRTemp temporary);

    IRSB* block_;
    const IRExpr** definitions_ = nullptr;
    IRTemp capacity_ = 0;
};

}  // namespace heapscope::tool
