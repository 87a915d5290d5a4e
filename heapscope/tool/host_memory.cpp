// The recorder's own memory, and its view of the process's.
#include "heapscope/tool/core.h"
#include "heapscope/tool/inspection.h"
#include "heapscope/tool/segments.h"
#include "heapscope/tool/session.h"

namespace heapscope::host {
namespace {

constinit std::uint64_t released_bytes = 0;

}  // namespace

void* resize_memory(void* memory, std::size_t bytes) {
    return VG_(realloc)("heapscope", memory, bytes);
}

void free_memory(void* memory) {
    VG_(free)(memory);
}

std::size_t page_bytes() {
    return VKI_PAGE_SIZE;
}

bool is_readable(std::uintptr_t address) {
    return VG_(am_is_valid_for_client)(address, 1, VKI_PROT_READ) != 0;
}

std::size_t read_memory([[maybe_unused]] std::uintptr_t address,
                        [[maybe_unused]] std::span<std::uint8_t> into) {
#if defined(VGO_linux)
    const vki_iovec to{into.data(), into.size()};
    const vki_iovec from{reinterpret_cast<void*>(address), into.size()};
    const std::int64_t bytes =
        tool::system_call(__NR_process_vm_readv, VG_(gettid)(), &to, 1, &from, 1, 0);
    return static_cast<std::size_t>(std::max<std::int64_t>(bytes, 0));
#else
    return 0;
#endif
}

bool find_resident_pages(std::uintptr_t begin, std::span<std::uint8_t> flags) {
    return tool::system_call(__NR_mincore, begin, flags.size() * page_bytes(), flags.data()) == 0;
}

void list_own_memory(Vector<OwnRange>& ranges) {
    ranges.clear();
    tool::for_each_segment(SkAnonV | SkFileV, [&](const NSegment& segment) {
        ranges.push_back({tool::range_of(segment)});
    });
}

void* map_scratch(std::size_t bytes) {
    const SysRes result = VG_(am_mmap_anon_float_valgrind)(bytes);
    if (sr_isError(result) != 0) {
        return nullptr;
    }
#if defined(VGO_linux)
    constexpr int huge_pages = 14;
    tool::system_call(__NR_madvise, sr_Res(result), bytes, huge_pages);
#endif
    return reinterpret_cast<void*>(sr_Res(result));
}

void unmap_scratch(void* memory, std::size_t bytes) {
    VG_(am_munmap_valgrind)(reinterpret_cast<Addr>(memory), bytes);
}

std::uint64_t own_released_bytes() {
    return released_bytes;
}

std::uint64_t profiler_mapped_bytes() {
    std::uint64_t bytes = 0;
    tool::for_each_segment(SkAnonV | SkFileV, [&](const NSegment& segment) {
        bytes += tool::range_of(segment).size();
    });
    return bytes;
}

recorder::Mappings& mappings() {
    return *tool::the_mappings;
}

// Valgrind runs one thread at a time.
void lock_mappings() {}
void unlock_mappings() {}

void release_free_heap() {
    tool::the_heap->release_free_memory();
}

void inspect_now() {
    tool::inspect_if_due();
}

// The linker's --wrap gives these their names.
SysRes real_unmap(Addr address, SizeT bytes) __asm__("__real_vgPlain_am_munmap_valgrind");
SysRes counted_unmap(Addr address, SizeT bytes) __asm__("__wrap_vgPlain_am_munmap_valgrind");

SysRes counted_unmap(Addr address, SizeT bytes) {
    released_bytes += bytes;
    return real_unmap(address, bytes);
}

bool has_room_for(std::size_t bytes) {
    const SysRes result = VG_(am_mmap_anon_float_valgrind)(bytes);
    return sr_isError(result) == 0 && sr_isError(real_unmap(sr_Res(result), bytes)) == 0;
}

}  // namespace heapscope::host
