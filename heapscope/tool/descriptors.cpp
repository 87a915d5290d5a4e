#include "heapscope/tool/descriptors.h"

#include "heapscope/tool/core.h"

namespace heapscope::tool {

// Like the core, this lowers the program's limit only if the real limit cannot be raised.
void reserve_descriptors() {
    constexpr Int count = 4;
    vki_rlimit limit{};
    if (VG_(getrlimit)(VKI_RLIMIT_NOFILE, &limit) == 0 &&
        limit.rlim_cur + count <= limit.rlim_max) {
        limit.rlim_cur += count;
        if (VG_(setrlimit)(VKI_RLIMIT_NOFILE, &limit) == 0) {
            return;
        }
    }
    VG_(fd_hard_limit) -= count;
    VG_(fd_soft_limit) -= count;
}

}  // namespace heapscope::tool
