#include "heapscope/native/hooks/dynamic_object.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <linux/futex.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

std::uintptr_t page_of(std::uintptr_t address) {
    return address & ~(static_cast<std::uintptr_t>(getpagesize()) - 1);
}

/// The program headers cannot tell, since the loader and the program change protections. So this
/// asks the kernel to add 0 to the word atomically and wake nobody, which fails if it is read-only.
bool is_writable(const void* word) {
    std::uint32_t unused = 0;
    return system_call(SYS_futex, &unused, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

std::uint32_t gnu_hash_of(std::string_view name) {
    std::uint32_t hash = 5381;
    for (const unsigned char letter : name) {
        hash = hash * 33 + letter;
    }
    return hash;
}

/// Four words of header, a Bloom filter, the buckets, and a hash for each symbol from `first` on. A
/// bucket holds the number of its first symbol, or 0.
struct GnuHashTable {
    explicit GnuHashTable(const std::uint32_t* words)
        : first(words[1]), buckets(words + 4 + words[2] * 2, words[0]) {}

    /// The lowest bit of a hash marks the last symbol of its bucket.
    std::uint32_t end_of_bucket(std::uint32_t symbol) const {
        const std::uint32_t* hashes = buckets.data() + buckets.size();
        while (symbol != 0 && (hashes[symbol++ - first] & 1) == 0) {
        }
        return symbol;
    }

    std::uint32_t first;
    std::span<const std::uint32_t> buckets;
};

DynamicObject c_library() {
    Dl_info library{};
    dladdr(gnu_get_libc_version(), &library);
    const auto start = reinterpret_cast<std::uintptr_t>(library.dli_fbase);
    const auto* header = static_cast<const ElfW(Ehdr)*>(library.dli_fbase);
    return DynamicObject({.dlpi_addr = start,
                          .dlpi_name = library.dli_fname,
                          .dlpi_phdr = reinterpret_cast<const ElfW(Phdr)*>(start + header->e_phoff),
                          .dlpi_phnum = header->e_phnum});
}

}  // namespace

decltype(&dl_iterate_phdr) object_iterator() {
    static constinit std::atomic<std::uintptr_t> address = 0;
    if (address == 0) {
        const DynamicObject library = c_library();
        address = library.address_of(*library.find_function("dl_iterate_phdr"));
    }
    return reinterpret_cast<decltype(&dl_iterate_phdr)>(address.load());
}

DynamicObject::DynamicObject(const dl_phdr_info& info)
    : path_(info.dlpi_name), bias_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
    if (const auto dynamic = std::ranges::find(segments_, PT_DYNAMIC, &Segment::p_type);
        dynamic != segments_.end()) {
        read_dynamic_section(reinterpret_cast<const ElfW(Dyn)*>(bias_ + dynamic->p_vaddr));
    }
}

void DynamicObject::read_dynamic_section(const ElfW(Dyn) * entry) {
    std::array<std::uintptr_t, DT_NUM> values{};
    std::uintptr_t gnu_hash = 0;
    std::uintptr_t versions = 0;
    for (; entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_GNU_HASH) {
            gnu_hash = entry->d_un.d_ptr;
        } else if (entry->d_tag == DT_VERSYM) {
            versions = entry->d_un.d_ptr;
        } else if (entry->d_tag > 0 && entry->d_tag < DT_NUM) {
            values[entry->d_tag] = entry->d_un.d_val;
        }
    }
    // The loader has added the bias to these addresses, unless the section is read-only.
    const auto table = [&](std::uintptr_t address) {
        return reinterpret_cast<const void*>(address == 0 || contains(address) ? address
                                                                               : address + bias_);
    };
    const auto relocations = [&](int start, int bytes) {
        return std::span(static_cast<const Relocation*>(table(values[start])),
                         values[start] != 0 ? values[bytes] / sizeof(Relocation) : 0);
    };
    symbols_ = static_cast<const Symbol*>(table(values[DT_SYMTAB]));
    names_ = static_cast<const char*>(table(values[DT_STRTAB]));
    versions_ = static_cast<const ElfW(Half)*>(table(versions));
    gnu_hash_ = static_cast<const std::uint32_t*>(table(gnu_hash));
    classic_hash_ = static_cast<const std::uint32_t*>(table(values[DT_HASH]));
    data_relocations_ = relocations(DT_RELA, DT_RELASZ);
    if (values[DT_PLTREL] == DT_RELA) {
        call_relocations_ = relocations(DT_JMPREL, DT_PLTRELSZ);
    }
}

std::span<const DynamicObject::Symbol> DynamicObject::candidates_for(std::string_view name) const {
    if (gnu_hash_ == nullptr || gnu_hash_[0] == 0) {
        return hashed_symbols();
    }
    const GnuHashTable table(gnu_hash_);
    const std::uint32_t first = table.buckets[gnu_hash_of(name) % table.buckets.size()];
    return {symbols_ + first, symbols_ + table.end_of_bucket(first)};
}

std::span<const DynamicObject::Symbol> DynamicObject::hashed_symbols() const {
    if (gnu_hash_ != nullptr && gnu_hash_[0] != 0) {
        const GnuHashTable table(gnu_hash_);
        return {symbols_, table.end_of_bucket(std::ranges::max(table.buckets))};
    }
    // Objects with only DT_HASH are rare, so that table only gives the count for a linear search.
    return {symbols_, classic_hash_ != nullptr ? classic_hash_[1] : 0};
}

const DynamicObject::Symbol* DynamicObject::find_function(std::string_view name) const {
    constexpr ElfW(Half) not_default = 0x8000;
    const Symbol* found = nullptr;
    for_each_version(name, [&](const Symbol& symbol) {
        if (versions_ == nullptr || (versions_[&symbol - symbols_] & not_default) == 0) {
            found = &symbol;
        }
    });
    return found;
}

std::string_view DynamicObject::name_of(const Relocation& relocation) const {
    return names_ + symbols_[ELF64_R_SYM(relocation.r_info)].st_name;
}

const std::uintptr_t* DynamicObject::slot_of(const Relocation& relocation) const {
    return ELF64_R_SYM(relocation.r_info) != 0 && relocation.r_offset % sizeof(void*) == 0
               ? reinterpret_cast<const std::uintptr_t*>(bias_ + relocation.r_offset)
               : nullptr;
}

const DynamicObject::Segment* DynamicObject::segment_of(std::uintptr_t address) const {
    const auto found = std::ranges::find_if(segments_, [&](const Segment& segment) {
        return segment.p_type == PT_LOAD && address - bias_ - segment.p_vaddr < segment.p_memsz;
    });
    return found != segments_.end() ? &*found : nullptr;
}

bool DynamicObject::replace(const std::uintptr_t* word, std::uintptr_t expected,
                            std::uintptr_t value) const {
    const auto address = reinterpret_cast<std::uintptr_t>(word);
    const int read_only = PROT_READ | ((segment_of(address)->p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    const bool is_protected = !is_writable(word);
    const auto protect = [&](int wanted) {
        return !is_protected ||
               system_call(SYS_mprotect, page_of(address), getpagesize(), wanted) == 0;
    };
    if (!protect(read_only | PROT_WRITE)) {
        return false;
    }
    std::atomic_ref(*const_cast<std::uintptr_t*>(word)).compare_exchange_strong(expected, value);
    protect(read_only);
    return true;
}

}  // namespace heapscope::native
