#include "heapscope/tool/heap/system_pages.h"

#include <initializer_list>

#include "heapscope/tool/core.h"

namespace heapscope::tool {
namespace {

constexpr Int readable_and_writable = VKI_PROT_READ | VKI_PROT_WRITE;

/// Where the heap begins, best first. Valgrind would put it so low that everyday numbers look like
/// pointers into it. Neither half of the first address is a common number, and programs keep their
/// fixed mappings away from it, because amd64 kernels put their own heap nearby.
constexpr std::initializer_list<std::uint64_t> preferred_addresses = {
#if VG_WORDSIZE == 8
    0x55a7'9000'0000,
#endif
#if defined(VGA_arm64)
    // For kernels that give a process only 39 or 42 bits of address space.
    0x5a'9000'0000,
#endif
};

/// Maps the first gap at or above `address` that is large enough. The core regards all gaps up
/// there as reserved. Returns 0 on failure.
std::uintptr_t map_at_or_above(Addr address, std::size_t bytes) {
    const auto has_room = [&](const NSegment& found) {
        return found.kind == SkResvn && found.end - address >= bytes - 1;
    };
    const NSegment* segment = nullptr;
    while ((segment = VG_(am_find_nsegment)(address)) != nullptr && segment->end != UINTPTR_MAX &&
           !has_room(*segment)) {
        address = segment->end + 1;
    }
    if (segment == nullptr || !has_room(*segment) ||
        sr_isError(VG_(am_mmap_anon_fixed_client)(address, bytes, readable_and_writable)) != 0) {
        return 0;
    }
    // The core has no function that marks a fixed mapping as the heap's.
    const_cast<NSegment*>(VG_(am_find_nsegment)(address))->isCH = True;
    return address;
}

}  // namespace

std::size_t system_page_bytes() {
    return VKI_PAGE_SIZE;
}

std::uintptr_t map_pages(std::size_t bytes) {
    for (const std::uint64_t preferred : preferred_addresses) {
        if (const std::uintptr_t address = map_at_or_above(static_cast<Addr>(preferred), bytes)) {
            return address;
        }
    }
    const SysRes result = VG_(am_mmap_client_heap)(bytes, readable_and_writable);
    return sr_isError(result) != 0 ? 0 : sr_Res(result);
}

// Memory from which code has run stays mapped. Unmapping it would discard translations, which is
// not allowed during a direct call.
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
