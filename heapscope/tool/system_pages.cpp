#include "heapscope/tool/heap/system_pages.h"

#include "heapscope/tool/core.h"

namespace heapscope::tool {

std::uintptr_t map_pages(std::size_t bytes) {
    const SysRes result = VG_(am_mmap_client_heap)(bytes, VKI_PROT_READ | VKI_PROT_WRITE);
    return sr_isError(result) != 0 ? 0 : sr_Res(result);
}

// Unmapping code that has run would discard translations, which a direct call must not do.
bool unmap_pages(std::uintptr_t address, std::size_t bytes) {
    const NSegment* segment = VG_(am_find_nsegment)(address);
    if (segment == nullptr || segment->hasT != 0 || segment->end < address + bytes - 1) {
        return false;
    }
    Bool need_discard = False;
    return sr_isError(VG_(am_munmap_client)(&need_discard, address, bytes)) == 0;
}

bool purge_pages(std::uintptr_t address, std::size_t bytes) {
#if defined(VGO_linux)
    constexpr int dont_need = 4;
    return system_call(__NR_madvise, address, bytes, dont_need) == 0;
#else
    return false;
#endif
}

}  // namespace heapscope::tool
