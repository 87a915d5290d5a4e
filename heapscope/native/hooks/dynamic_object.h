// An object's dynamic symbols and relocations, as the loader has mapped them. Nothing here
// allocates or leaves a message for `dlerror`.
#pragma once

#include <link.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace heapscope::native {

class DynamicObject {
public:
    using Symbol = ElfW(Sym);
    using Relocation = ElfW(Rela);

    explicit DynamicObject(const dl_phdr_info& info);

    /// Empty for the executable.
    std::string_view path() const { return path_; }
    bool contains(std::uintptr_t address) const { return segment_of(address) != nullptr; }

    /// The default version of a plain function that the object defines, or null.
    const Symbol* find_function(std::string_view name) const;
    /// Calls `visit(symbol)` for each version of a plain function that the object defines.
    template <typename Visit>
    void for_each_version(std::string_view name, Visit visit) const {
        for (const Symbol& symbol : candidates_for(name)) {
            if (is_function(symbol) && name == names_ + symbol.st_name) {
                visit(symbol);
            }
        }
    }

    /// Calls `visit(name, symbol)` for every plain function. Each name is null-terminated.
    template <typename Visit>
    void for_each_function(Visit visit) const {
        for (const Symbol& symbol : hashed_symbols()) {
            if (is_function(symbol)) {
                visit(std::string_view(names_ + symbol.st_name), symbol);
            }
        }
    }

    std::uintptr_t address_of(const Symbol& symbol) const { return bias_ + symbol.st_value; }

    std::span<const Relocation> data_relocations() const { return data_relocations_; }
    std::span<const Relocation> call_relocations() const { return call_relocations_; }
    std::string_view name_of(const Relocation& relocation) const;
    /// Returns the word that the loader fills in, or null unless it is aligned and names a symbol.
    const std::uintptr_t* slot_of(const Relocation& relocation) const;

    /// Calls `visit(words)` for each writable segment, including what is made read-only after
    /// relocation.
    template <typename Visit>
    void for_each_writable_segment(Visit visit) const {
        constexpr std::size_t word = sizeof(std::uintptr_t);
        for (const Segment& segment : segments_) {
            if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0) {
                const std::uintptr_t begin = (bias_ + segment.p_vaddr) / word * word;
                visit(std::span(reinterpret_cast<const std::uintptr_t*>(begin),
                                (bias_ + segment.p_vaddr + segment.p_memsz - begin) / word));
            }
        }
    }

    /// Makes later lookups of the symbol give `address`. False if the system forbids the write.
    bool set_address(const Symbol& symbol, std::uintptr_t address) const {
        return replace(&symbol.st_value, symbol.st_value, address - bias_);
    }
    /// Changes a word of the object, even a read-only one, unless another thread has changed it
    /// first. False if the system forbids it.
    bool replace(const std::uintptr_t* word, std::uintptr_t expected, std::uintptr_t value) const;

private:
    using Segment = ElfW(Phdr);

    void read_dynamic_section(const ElfW(Dyn) * entry);
    const Segment* segment_of(std::uintptr_t address) const;

    static bool is_function(const Symbol& symbol) {
        return symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
    }
    /// The symbols among which the loader would look for the name.
    std::span<const Symbol> candidates_for(std::string_view name) const;
    std::span<const Symbol> hashed_symbols() const;

    std::string_view path_;
    std::uintptr_t bias_;
    std::span<const Segment> segments_;
    const Symbol* symbols_ = nullptr;
    const char* names_ = nullptr;
    const ElfW(Half) * versions_ = nullptr;
    const std::uint32_t* gnu_hash_ = nullptr;
    const std::uint32_t* classic_hash_ = nullptr;
    std::span<const Relocation> data_relocations_;
    std::span<const Relocation> call_relocations_;
};

/// The C library's own `dl_iterate_phdr`. A replacement, such as a sanitizer's, may not be ready.
decltype(&dl_iterate_phdr) object_iterator();

/// Calls `visit(info)` for the program's objects in the order of loading, until it returns true.
/// Meanwhile the loader holds a recursive lock, and adds and removes no object.
template <typename Visit>
void find_object(Visit visit) {
    object_iterator()(
        [](dl_phdr_info* info, std::size_t /*size*/, void* argument) {
            return (*static_cast<Visit*>(argument))(*info) ? 1 : 0;
        },
        &visit);
}

template <typename Visit>
void for_each_object(Visit visit) {
    find_object([&](const dl_phdr_info& info) {
        visit(info);
        return false;
    });
}

/// Calls `visit(object)` for the one that holds `address`, if any does.
template <typename Visit>
void with_object_at(const void* address, Visit visit) {
    find_object([&](const dl_phdr_info& info) {
        const DynamicObject object(info);
        const bool is_inside = object.contains(reinterpret_cast<std::uintptr_t>(address));
        if (is_inside) {
            visit(object);
        }
        return is_inside;
    });
}

}  // namespace heapscope::native
