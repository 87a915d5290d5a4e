#pragma once

#include <array>

#include "heapscope/tool/valgrind.h"

namespace heapscope::tool {

/// Folds constants and identities in the integer operations of one flat block.
class Folder {
public:
    /// The atom that `value` equals, or null.
    IRExpr* fold(const IRExpr& value);
    /// Call for each temporary, in the order of their numbers.
    void define(IRTemp name, const IRExpr* value) {
        if (name == defined_count_ && name < definitions_.size()) {
            definitions_[defined_count_++] = value;
        }
    }

    /// Whether an operation on constants was left unfolded. VEX's back end may be unable to compile
    /// one.
    bool left_constants() const { return left_constants_; }

private:
    IRExpr* fold_unary(IROp operation, IRExpr* operand);
    IRExpr* fold_binary(IROp operation, IRExpr* left, IRExpr* right);
    /// Null unless the atom is known to be the result of a unary operation.
    const IRExpr* unary_source(const IRExpr& atom) const;
    bool are_equal(const IRExpr& left, const IRExpr& right) const;

    std::array<const IRExpr*, 512> definitions_;
    IRTemp defined_count_ = 0;
    bool left_constants_ = false;
};

}  // namespace heapscope::tool
