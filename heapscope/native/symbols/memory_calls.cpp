#include "heapscope/native/symbols/memory_calls.h"

#include <sys/mman.h>

#include "heapscope/native/object_extent.h"
#include "heapscope/native/symbols/isolation.h"
#include "heapscope/native/system.h"

namespace heapscope::native {

void* real_malloc(std::size_t bytes) __asm__("__libc_malloc");
void* real_calloc(std::size_t count, std::size_t each) __asm__("__libc_calloc");
void* real_realloc(void* block, std::size_t bytes) __asm__("__libc_realloc");
void real_free(void* block) __asm__("__libc_free");

namespace {

constinit MemoryReporter reporter{[](AddressRange /*range*/) {}, [](AddressRange /*range*/) {}};

/// The word before a block has the size of its chunk, and a bit for one that is mapped by itself.
struct Chunk {
    explicit Chunk(const void* block) {
        const auto* header = static_cast<const std::size_t*>(block) - 2;
        range = AddressRange::of(header, header[1] & ~std::size_t{7});
        is_mapped = (header[1] & 2) != 0;
    }

    AddressRange range;
    bool is_mapped;
};

void* reported(void* block) {
    if (block != nullptr) {
        reporter.add(Chunk(block).range);
    }
    return block;
}

/// Only a chunk with a mapping of its own is given back. This heap has one arena and cannot use the
/// program break, so its other memory stays mapped.
void report_release(const void* block) {
    if (block != nullptr && Chunk(block).is_mapped) {
        reporter.remove(Chunk(block).range);
    }
}

}  // namespace

void report_memory_to(MemoryReporter to) {
    reporter = to;
    const auto add_object = [](dl_phdr_info* info, std::size_t /*size*/, void* /*argument*/) {
        // The loader is in every namespace.
        if (std::string_view(info->dlpi_name).find("/ld-") == std::string_view::npos) {
            reporter.add(extent_of(*info));
        }
        return 0;
    };
    for_each_own_object(add_object);
}

HS_REPLACE(void*, malloc, (std::size_t bytes)) {
    return reported(real_malloc(bytes));
}

HS_REPLACE(void*, calloc, (std::size_t count, std::size_t each)) {
    return reported(real_calloc(count, each));
}

HS_REPLACE(void*, realloc, (void* block, std::size_t bytes)) {
    report_release(block);
    return reported(real_realloc(block, bytes));
}

HS_REPLACE(void, free, (void* block)) {
    report_release(block);
    real_free(block);
}

HS_REPLACE(void*, mmap,
           (void* wanted, std::size_t bytes, int protection, int flags, int file, off_t offset)) {
    // The kernel reads whole registers, and the upper half of an `int` argument is unspecified.
    const long address =
        syscall(SYS_mmap, wanted, bytes, long{protection}, long{flags}, long{file}, offset);
    if (address != -1) {
        reporter.add(AddressRange::of(reinterpret_cast<void*>(address), bytes));
    }
    return reinterpret_cast<void*>(address);
}

HS_REPLACE(void*, mmap64,
           (void* wanted, std::size_t bytes, int protection, int flags, int file, off_t offset)) {
    return replaced_mmap(wanted, bytes, protection, flags, file, offset);
}

HS_REPLACE(int, munmap, (void* address, std::size_t bytes)) {
    reporter.remove(AddressRange::of(address, bytes));
    return static_cast<int>(syscall(SYS_munmap, address, bytes));
}

}  // namespace heapscope::native
