#include "heapscope/native/attaching/idle_mark.h"

#include <sys/mman.h>

#include "heapscope/native/process/descriptors.h"
#include "heapscope/protocol/native.h"

namespace heapscope::native {

void set_idle_mark(bool is_idle) {
    static constinit long page = -1;
    if (is_idle && page < 0) {
        const long file = make_descriptor(SYS_memfd_create, protocol::idle_mark_name, MFD_CLOEXEC);
        page = system_call(SYS_mmap, 0, 1, PROT_NONE, MAP_SHARED, file, 0);
        system_call(SYS_close, file);
    } else if (!is_idle && page >= 0) {
        system_call(SYS_munmap, std::exchange(page, -1), 1);
    }
}

}  // namespace heapscope::native
