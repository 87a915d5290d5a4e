#include "heapscope/native/hooks/dynamic_object.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>

#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

std::uintptr_t page_of(std::uintptr_t address) {
    return address & ~(static_cast<std::uintptr_t>(getpagesize()) - 1);
}

std::uint32_t gnu_hash_of(std::string_view name) {
    std::uint32_t hash = 5381;
    for (const unsigned char letter : name) {
        hash = hash * 33 + letter;
    }
    return hash;
}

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

bool DynamicObject::is_function(std::uint32_t index, std::string_view name) const {
    constexpr ElfW(Half) not_default = 0x8000;
    const Symbol& symbol = symbols_[index];
    return symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
           (versions_ == nullptr || (versions_[index] & not_default) == 0) &&
           name == names_ + symbol.st_name;
}

const DynamicObject::Symbol* DynamicObject::find_function(std::string_view name) const {
    if (gnu_hash_ != nullptr && gnu_hash_[0] != 0) {
        // Four words of header, a Bloom filter, the buckets, and a hash for each symbol from
        // `first` on. The lowest bit of a hash marks the last symbol of its bucket.
        const std::uint32_t bucket_count = gnu_hash_[0];
        const std::uint32_t first = gnu_hash_[1];
        const std::uint32_t* buckets = gnu_hash_ + 4 + gnu_hash_[2] * 2;
        const std::uint32_t* hashes = buckets + bucket_count;
        for (std::uint32_t index = buckets[gnu_hash_of(name) % bucket_count]; index != 0;
             index = (hashes[index - first] & 1) == 0 ? index + 1 : 0) {
            if (is_function(index, name)) {
                return &symbols_[index];
            }
        }
    } else if (classic_hash_ != nullptr) {
        // Objects with only this table are rare, so its count of symbols is all that is used.
        for (std::uint32_t index = 0; index < classic_hash_[1]; ++index) {
            if (is_function(index, name)) {
                return &symbols_[index];
            }
        }
    }
    return nullptr;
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

int DynamicObject::protection_of(std::uintptr_t address) const {
    for (const Segment& segment : segments_) {
        const std::uintptr_t start = bias_ + segment.p_vaddr;
        if (segment.p_type == PT_GNU_RELRO && page_of(start) <= address &&
            address < page_of(start + segment.p_memsz)) {
            return PROT_READ;
        }
    }
    const ElfW(Word) flags = segment_of(address)->p_flags;
    return PROT_READ | ((flags & PF_W) != 0 ? PROT_WRITE : 0) |
           ((flags & PF_X) != 0 ? PROT_EXEC : 0);
}

bool DynamicObject::write(const std::uintptr_t* word, std::uintptr_t value) const {
    const auto address = reinterpret_cast<std::uintptr_t>(word);
    const int protection = protection_of(address);
    const auto protect = [&](int wanted) {
        return (protection & PROT_WRITE) != 0 ||
               system_call(SYS_mprotect, page_of(address), getpagesize(), wanted) == 0;
    };
    if (!protect(protection | PROT_WRITE)) {
        return false;
    }
    // Another thread may be calling through it.
    std::atomic_ref(*const_cast<std::uintptr_t*>(word)).store(value);
    protect(protection);
    return true;
}

}  // namespace heapscope::native
