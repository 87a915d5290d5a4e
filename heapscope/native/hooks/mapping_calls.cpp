// The calls that map memory. The table changes after the real call, and no lock is held during it,
// as other libraries hook these calls too. The C library's own use of them is not seen.
#include <sys/mman.h>

#include "heapscope/native/counting/mappings.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/recorder/mappings/arguments.h"

namespace heapscope::native {
namespace {

using recorder::LockedMappings;
using recorder::Mapper;
using recorder::Mapping;
using recorder::MappingKind;
using std::size_t;

HS_NEXT(next_mmap, "mmap", void*(void*, size_t, int, int, int, off_t));
HS_NEXT(next_mmap64, "mmap64", void*(void*, size_t, int, int, int, off64_t));
HS_NEXT(next_munmap, "munmap", int(void*, size_t));
HS_NEXT(next_mremap, "mremap", void*(void*, size_t, size_t, int, ...));
HS_NEXT(next_mprotect, "mprotect", int(void*, size_t, int));
HS_NEXT(next_pkey_mprotect, "pkey_mprotect", int(void*, size_t, int, int));
HS_NEXT(next_brk, "brk", int(void*));
HS_NEXT(next_sbrk, "sbrk", void*(std::intptr_t));

AddressRange pages_at(const void* address, size_t bytes) {
    return recorder::mapped_pages(reinterpret_cast<std::uintptr_t>(address), bytes);
}

bool is_accessible(int protection) {
    return recorder::is_accessible(static_cast<unsigned>(protection));
}

void add(Caller caller, AddressRange range, MappingKind kind, bool accessible) {
    Mapping mapping{is_programs_call(caller) ? kind : MappingKind::allocator, accessible};
    if (mapping.is_charged()) {
        mapping.mapper = mapper_of(caller, kind);
    }
    LockedMappings()->map(range, mapping);
}

void* note_map(Caller caller, void* address, size_t bytes, int protection, int flags) {
    const SessionUse use;
    if (address == MAP_FAILED || !follows_mappings()) {
        return address;
    }
    // Without this flag the range was free, so any entry that the table has there is out of date.
    if ((flags & MAP_FIXED) != 0) {
        claim_preexisting(caller, pages_at(address, bytes));
    }
    if ((flags & MAP_ANONYMOUS) != 0 && (flags & MAP_TYPE) == MAP_PRIVATE) {
        add(caller, pages_at(address, bytes),
            (flags & MAP_STACK) != 0 ? MappingKind::stack : MappingKind::mapping,
            is_accessible(protection));
    } else {
        LockedMappings()->unmap(pages_at(address, bytes));
    }
    return address;
}

int note_protect(Caller caller, int result, AddressRange range, int protection) {
    const SessionUse use;
    if (result != 0 || !follows_mappings()) {
        return result;
    }
    if (!is_accessible(protection)) {
        LockedMappings()->protect(range, false, {});
        return result;
    }
    if (host::mappings().has_preexisting() && is_programs_call(caller)) {
        LockedMappings()->claim_reserved(range);
    }
    if (const std::optional<MappingKind> kind = LockedMappings()->kind_to_commit(range)) {
        const Mapper mapper = mapper_of(caller, *kind);
        LockedMappings()->protect(range, true, mapper);
    }
    return result;
}

void note_break(Caller caller, const void* before, const void* after) {
    const auto old_end = reinterpret_cast<std::uintptr_t>(before);
    const auto new_end = reinterpret_cast<std::uintptr_t>(after);
    const SessionUse use;
    if (new_end > old_end && follows_mappings()) {
        add(caller, {old_end, new_end}, MappingKind::mapping, true);
    } else if (new_end < old_end && follows_mappings()) {
        claim_preexisting(caller, {new_end, old_end});
        LockedMappings()->unmap({new_end, old_end});
    }
}

}  // namespace

HS_REPLACE(void*, mmap,
           (void* wanted, size_t bytes, int protection, int flags, int file, off_t offset)) {
    const KeptFrame kept;
    return note_map(HS_CALLER, next_mmap.require()(wanted, bytes, protection, flags, file, offset),
                    bytes, protection, flags);
}

HS_REPLACE(void*, mmap64,
           (void* wanted, size_t bytes, int protection, int flags, int file, off64_t offset)) {
    const KeptFrame kept;
    return note_map(HS_CALLER,
                    next_mmap64.require()(wanted, bytes, protection, flags, file, offset), bytes,
                    protection, flags);
}

HS_REPLACE(int, munmap, (void* address, size_t bytes)) {
    claim_preexisting(HS_CALLER, pages_at(address, bytes));
    const std::uint64_t version = host::mappings().version();
    const int result = next_munmap.require()(address, bytes);
    if (result == 0 && follows_mappings()) {
        LockedMappings()->unmap(pages_at(address, bytes), version);
    }
    return result;
}

// As with `realloc`, all of a mapping that grows or moves is charged to this call.
HS_REPLACE(void*, mremap, (void* old, size_t old_bytes, size_t bytes, int flags, void* wanted)) {
    const KeptFrame kept;
    const SessionUse use;
    const AddressRange from = pages_at(old, old_bytes);
    claim_preexisting(HS_CALLER, from);
    const std::uint64_t version = host::mappings().version();
    std::optional<Mapping> moved =
        follows_mappings() ? LockedMappings()->at(from.begin) : std::nullopt;
    void* address = next_mremap.require()(old, old_bytes, bytes, flags, wanted);
    if (address != MAP_FAILED && follows_mappings()) {
        if (moved && moved->is_charged() && (address != old || bytes > old_bytes)) {
            moved->mapper = mapper_of(HS_CALLER, moved->kind);
        }
        LockedMappings()->remap(
            recorder::keeps_source(static_cast<unsigned>(flags)) ? AddressRange{} : from,
            pages_at(address, bytes), moved, version);
    }
    return address;
}

HS_REPLACE(int, mprotect, (void* address, size_t bytes, int protection)) {
    const KeptFrame kept;
    return note_protect(HS_CALLER, next_mprotect.require()(address, bytes, protection),
                        pages_at(address, bytes), protection);
}

HS_REPLACE(int, pkey_mprotect, (void* address, size_t bytes, int protection, int key)) {
    const KeptFrame kept;
    return note_protect(HS_CALLER, next_pkey_mprotect.require()(address, bytes, protection, key),
                        pages_at(address, bytes), protection);
}

HS_REPLACE(void*, sbrk, (std::intptr_t increment)) {
    const KeptFrame kept;
    void* before = next_sbrk.require()(increment);
    if (reinterpret_cast<std::intptr_t>(before) != -1) {
        note_break(HS_CALLER, before, static_cast<char*>(before) + increment);
    }
    return before;
}

HS_REPLACE(int, brk, (void* end)) {
    const KeptFrame kept;
    const void* before = next_sbrk.require()(0);
    const int result = next_brk.require()(end);
    if (result == 0) {
        note_break(HS_CALLER, before, next_sbrk.require()(0));
    }
    return result;
}

}  // namespace heapscope::native
