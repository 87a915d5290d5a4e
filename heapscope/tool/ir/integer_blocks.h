// A quicker way to the code that VEX's optimiser makes of the commonest blocks: those that use only
// integers and are not loops. A large program runs most of its blocks a few times, so translating
// them is most of its time under Valgrind.
//
// VEX folds constants first and removes dead code afterwards. Over half of a decoded block is dead,
// so here it goes first. The temporaries that remain are then numbered anew, since each later stage
// of VEX sets up a table entry for every temporary, used or not.
//
// No write of a register is dropped that VEX would keep, so a fault and the core's tracking of the
// stack pointer see what they see under Massif.
#pragma once

#include "heapscope/tool/ir/flatten.h"

namespace heapscope::tool {

/// Takes a flat block that begins at `address`. Only the stack pointer is kept exact at each memory
/// access. Null if the block is for VEX's optimiser; it may then have been simplified in place.
IRSB* optimize_integer_block(IRSB& block, Addr address, Int stack_pointer_offset,
                             SpecializeCall specialize_call);

}  // namespace heapscope::tool
