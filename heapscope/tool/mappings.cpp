#include "heapscope/tool/mappings.h"

#include "heapscope/recorder/mappings/arguments.h"
#include "heapscope/tool/segments.h"
#include "heapscope/tool/site_finder.h"

namespace heapscope::tool {
namespace {

using recorder::is_accessible;
using recorder::mapped_pages;
using recorder::Mapper;
using recorder::MappingKind;

// Valgrind's headers lack these in some versions.
constexpr UWord sharing_flags = 0x3;
#if defined(VGO_linux)
constexpr UWord stack_flag = 0x20000;
#else
constexpr UWord stack_flag = 0x400;
#endif

/// The loader maps the libraries' static variables, which the program did not ask for.
bool is_in_loader(ThreadId thread) {
    return is_in_library(VG_(get_IP)(thread), {"ld-", "ld.", "ld64."});
}

Mapper mapper_for(ThreadId thread, std::optional<MappingKind> kind) {
    return kind ? the_site_finder->mapper_of(thread, *kind) : Mapper{};
}

void on_map(ThreadId thread, AddressRange range, UWord protection, UWord flags) {
    if ((flags & VKI_MAP_ANONYMOUS) == 0 || (flags & sharing_flags) != VKI_MAP_PRIVATE ||
        is_in_loader(thread)) {
        the_mappings->unmap(range);
        return;
    }
    const MappingKind kind = (flags & stack_flag) != 0 ? MappingKind::stack : MappingKind::mapping;
    const bool accessible = is_accessible(protection);
    the_mappings->map(range, {kind, accessible, accessible ? mapper_for(thread, kind) : Mapper{}});
}

void on_protect(ThreadId thread, AddressRange range, UWord protection) {
    const bool accessible = is_accessible(protection);
    the_mappings->protect(
        range, accessible,
        accessible ? mapper_for(thread, the_mappings->kind_to_commit(range)) : Mapper{});
}

/// As with `realloc`, all of a mapping that grows or moves is charged to this call.
[[maybe_unused]] void on_remap(ThreadId thread, AddressRange from, AddressRange to, UWord flags) {
    std::optional<recorder::Mapping> moved = the_mappings->at(from.begin);
    if (moved && moved->is_charged() && (to.begin != from.begin || to.end > from.end)) {
        moved->mapper = mapper_for(thread, moved->kind);
    }
    the_mappings->remap(recorder::keeps_source(flags) ? AddressRange{} : from, to, moved);
}

void on_break_raised(Addr address, SizeT bytes, ThreadId thread) {
    // The core also reports the first page of the break, as the loader is about to run.
    if (!is_in_loader(thread)) {
        the_mappings->map({address, address + bytes},
                          {.mapper = mapper_for(thread, MappingKind::mapping)});
    }
}

void on_break_lowered(Addr address, SizeT bytes) {
    the_mappings->unmap({address, address + bytes});
}

}  // namespace

void start_following_mappings() {
    if (the_options->mappings) {
        VG_(track_new_mem_brk)(on_break_raised);
        VG_(track_die_mem_brk)(on_break_lowered);
    }
}

void follow_mappings(ThreadId thread, UInt number, const UWord* arguments, SysRes result) {
    if (!the_options->mappings || sr_isError(result) != 0) {
        return;
    }
    switch (number) {
#if defined(__NR_mmap2)
        case __NR_mmap2:
#else
        case __NR_mmap:
#endif
            on_map(thread, mapped_pages(sr_Res(result), arguments[1]), arguments[2], arguments[3]);
            break;
        case __NR_munmap:
            the_mappings->unmap(mapped_pages(arguments[0], arguments[1]));
            break;
#if defined(__NR_pkey_mprotect)
        case __NR_pkey_mprotect:
#endif
        case __NR_mprotect:
            on_protect(thread, mapped_pages(arguments[0], arguments[1]), arguments[2]);
            break;
#if defined(__NR_mremap)
        case __NR_mremap:
            on_remap(thread, mapped_pages(arguments[0], arguments[1]),
                     mapped_pages(sr_Res(result), arguments[2]), arguments[3]);
            break;
#endif
        default:
            break;
    }
}

}  // namespace heapscope::tool
