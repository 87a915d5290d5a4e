// Splits and joins 128-bit values with the operations that VEX compiles well for amd64.
#pragma once

#include "heapscope/tool/ir/block_builder.h"

namespace heapscope::tool {

/// A 128-bit value as two 64-bit atoms.
struct Lanes {
    IRExpr* low = nullptr;
    IRExpr* high = nullptr;
};

Lanes split_lanes(BlockBuilder& out, IRExpr* vector);

/// Lanes that came out of vectors are moved by shuffles, not through integer registers.
IRExpr* join_lanes(BlockBuilder& out, Lanes lanes);

/// `lane` with its lower or upper 32 bits replaced by `word`.
IRExpr* with_low_word(BlockBuilder& out, IRExpr* lane, IRExpr* word);
IRExpr* with_high_word(BlockBuilder& out, IRExpr* lane, IRExpr* word);

/// An equivalent of `expression` that does not assemble a vector in memory, or `expression`.
IRExpr* without_stall(BlockBuilder& out, IRExpr* expression);

/// `atom`, or an equivalent if VEX would assemble that vector in memory.
IRExpr* built_in_registers(BlockBuilder& out, IRExpr* atom);

}  // namespace heapscope::tool
