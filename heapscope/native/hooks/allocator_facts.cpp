#include "heapscope/native/hooks/allocator_facts.h"

#include <malloc.h>

#include "heapscope/native/hooks/dynamic_object.h"
#include "heapscope/native/hooks/next.h"
#include "heapscope/native/hooks/redirects.h"
#include "heapscope/native/object_extent.h"
#include "heapscope/native/session.h"

namespace heapscope::native {
namespace {

using std::size_t;

HS_NEXT(next_malloc, "malloc", void*(size_t));
HS_NEXT(usable_size, "malloc_usable_size", size_t(void*));
HS_NEXT(glibc_version, "gnu_get_libc_version", const char*());
HS_NEXT(rounded_size, "nallocx", size_t(size_t, int));
HS_NEXT(jemalloc_control, "mallctl", int(const char*, void*, size_t*, void*, size_t));
HS_NEXT(tcmalloc_property, "MallocExtension_GetNumericProperty", int(const char*, size_t*));
HS_NEXT(tcmalloc_release, "MallocExtension_ReleaseFreeMemory", void());

/// glibc puts a size word before each block. A chunk is a multiple of two words, and at least four.
AddressRange glibc_footprint(AddressRange block) {
    constexpr std::uintptr_t word = sizeof(size_t);
    const std::uintptr_t bytes = (block.size() + 3 * word - 1) / (2 * word) * (2 * word);
    return {block.begin - word, block.begin - word + std::max(bytes, 4 * word)};
}

AddressRange size_class_footprint(AddressRange block) {
    const size_t bytes = rounded_size.get()(std::max<size_t>(block.size(), 1), 0);
    return {block.begin, std::max(block.end, block.begin + bytes)};
}

std::optional<size_t> jemalloc_figure(const char* name) {
    size_t value = 0;
    size_t length = sizeof value;
    return jemalloc_control.get()(name, &value, &length, nullptr, 0) == 0 ? std::optional(value)
                                                                          : std::nullopt;
}

// In jemalloc's names, the arena number 4096 (MALLCTL_ARENAS_ALL) stands for all arenas.
std::optional<size_t> jemalloc_releasable_bytes() {
    if (jemalloc_control.get() == nullptr) {
        return std::nullopt;
    }
    // Writing the epoch brings the statistics up to date.
    std::uint64_t epoch = 1;
    jemalloc_control.get()("epoch", nullptr, nullptr, &epoch, sizeof epoch);
    const std::optional<size_t> page = jemalloc_figure("arenas.page");
    const std::optional<size_t> dirty = jemalloc_figure("stats.arenas.4096.pdirty");
    const std::optional<size_t> muzzy = jemalloc_figure("stats.arenas.4096.pmuzzy");
    return page && dirty ? std::optional((*dirty + muzzy.value_or(0)) * *page) : std::nullopt;
}

std::optional<size_t> tcmalloc_releasable_bytes() {
    size_t bytes = 0;
    const auto property = tcmalloc_property.get();
    return property != nullptr && property("tcmalloc.pageheap_free_bytes", &bytes) != 0
               ? std::optional(bytes)
               : std::nullopt;
}

inspect::Allocator with_size_classes(std::string_view name, std::optional<size_t> releasable) {
    if (!releasable || rounded_size.get() == nullptr) {
        return {name};
    }
    // A thread's first call may take the allocator's locks, so make it before threads are stopped.
    rounded_size.get()(1, 0);
    return {.name = name, .footprint = size_class_footprint, .releasable_bytes = *releasable};
}

constinit bool uses_glibc = false;
constinit bool tells_usable_size = false;
constinit AddressRange malloc_library;

inspect::Allocator allocator_in_use() {
    if (uses_glibc) {
        return {.name = "glibc",
                .footprint = glibc_footprint,
                .is_glibc = true,
                .program_break = static_cast<std::uintptr_t>(system_call(SYS_brk, 0))};
    }
    const std::optional<Allocator> known =
        program_has_own_malloc() ? std::nullopt : allocator_at(next_malloc.address);
    if (known == Allocator::jemalloc) {
        return with_size_classes("jemalloc", jemalloc_releasable_bytes());
    }
    if (known == Allocator::tcmalloc) {
        return with_size_classes("tcmalloc", tcmalloc_releasable_bytes());
    }
    if (known) {
        return {known == Allocator::mimalloc ? "mimalloc" : "tbb"};
    }
    return {};
}

}  // namespace

void identify_allocator() {
    uses_glibc = !program_has_own_malloc() &&
                 object_of(next_malloc.address) == object_of(glibc_version.address);
    tells_usable_size = object_of(next_malloc.address) == object_of(usable_size.address);
    for_each_object([](const dl_phdr_info& info) {
        if (extent_of(info).contains(reinterpret_cast<std::uintptr_t>(next_malloc.get()))) {
            malloc_library = extent_of(info);
        }
    });
}

bool belongs_to_malloc(const void* function) {
    return malloc_library.contains(reinterpret_cast<std::uintptr_t>(function));
}

inspect::Allocator describe_allocator() {
    inspect::Allocator allocator = allocator_in_use();
    allocator.code = reinterpret_cast<std::uintptr_t>(next_malloc.get());
    return allocator;
}

std::optional<size_t> usable_bytes_of(void* block) {
    if (block == nullptr) {
        return 0;
    }
    return tells_usable_size ? std::optional(usable_size.get()(block)) : std::nullopt;
}

void release_allocators_free_memory() {
    if (const auto control = jemalloc_control.get()) {
        control("arena.4096.purge", nullptr, nullptr, nullptr, 0);
    }
    if (const auto release = tcmalloc_release.get()) {
        release();
    }
    malloc_trim(0);
}

}  // namespace heapscope::native
