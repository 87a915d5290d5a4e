// The core unwinds no higher than the top of the thread's own stack. A coroutine's stack may lie
// above that, as all in the heap do. The end of its mapping is then the limit.
#include "heapscope/tool/core.h"

namespace heapscope::tool {

// The linker's --wrap gives these their names.
void real_limits(Addr pointer, Addr* lowest, Addr* highest) __asm__("__real_vgPlain_stack_limits");
void wider_limits(Addr pointer, Addr* lowest, Addr* highest) __asm__("__wrap_vgPlain_stack_limits");

void wider_limits(Addr pointer, Addr* lowest, Addr* highest) {
    if (*highest < pointer) {
        *highest = UINTPTR_MAX;
    }
    real_limits(pointer, lowest, highest);
}

}  // namespace heapscope::tool
