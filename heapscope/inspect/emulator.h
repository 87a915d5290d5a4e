// Under qemu-user, `maps` is made up to show the program's memory, while `smaps` is the kernel's,
// and shows the emulator's too. The emulator has copies of the program's pointers.
#pragma once

#include "heapscope/inspect/regions.h"

namespace heapscope::inspect {

/// If there is an emulator, counts its memory as the profiler's, and marks the regions that are
/// the program's stack and main heap. `program_break` may be 0.
void set_emulator_apart(AddressSpace& space, std::uintptr_t program_break);

}  // namespace heapscope::inspect
