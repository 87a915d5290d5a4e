#include "heapscope/native/symbols/isolation.h"

#include <dlfcn.h>
#include <link.h>

#include <clocale>
#include <cstdlib>
#include <cstring>
#include <span>

#include "heapscope/native/own_stack.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

struct TlsIndex {
    unsigned long module;
    unsigned long offset;
};

struct TlsBlock {
    std::size_t module;
    std::byte* bytes;
};

std::array<TlsBlock, 64> tls_blocks;
std::size_t tls_block_count = 0;

int add_tls_block(dl_phdr_info* info, std::size_t /*size*/, void* /*argument*/) {
    for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
        if (segment.p_type == PT_TLS && tls_block_count < tls_blocks.size()) {
            void* bytes = std::calloc(segment.p_memsz + 1, 1);
            std::memcpy(bytes, reinterpret_cast<const void*>(info->dlpi_addr + segment.p_vaddr),
                        segment.p_filesz);
            tls_blocks[tls_block_count++] = {info->dlpi_tls_modid, static_cast<std::byte*>(bytes)};
        }
    }
    return 0;
}

}  // namespace

HS_REPLACE(void*, __tls_get_addr, (const TlsIndex* index)) {
    for (const TlsBlock& block : std::span(tls_blocks).first(tls_block_count)) {
        if (block.module == index->module) {
            return block.bytes + index->offset;
        }
    }
    // A constructor, before the blocks are made.
    return reinterpret_cast<void* (*)(const TlsIndex*)>(dlsym(RTLD_NEXT, "__tls_get_addr"))(index);
}

void for_each_own_object(int (*visit)(dl_phdr_info*, std::size_t, void*)) {
    reinterpret_cast<decltype(&dl_iterate_phdr)>(dlsym(RTLD_NEXT, "dl_iterate_phdr"))(visit,
                                                                                      nullptr);
}

std::size_t share_thread_local_storage() {
    for_each_own_object(add_tls_block);
    return tls_block_count;
}

void on_own_stack(const std::function<void()>& work) {
    OwnStack<std::size_t{8} << 20>::run([&] {
        // Only the program's C library has set up its tables of characters for this thread.
        uselocale(LC_GLOBAL_LOCALE);
        work();
    });
}

}  // namespace heapscope::native
