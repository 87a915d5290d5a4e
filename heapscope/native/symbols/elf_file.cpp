#include "heapscope/native/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include "heapscope/base/text.h"
#include "heapscope/native/system.h"

namespace heapscope::native {
namespace {

constexpr std::string_view debug_folder = "/usr/lib/debug";

std::string_view build_id_of(Elf* elf) {
    const void* bytes = nullptr;
    const ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);
    return {static_cast<const char*>(bytes), length > 0 ? static_cast<std::size_t>(length) : 0};
}

std::string path_of_build_id(std::string_view id) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string name;
    for (const unsigned char byte : id) {
        name += {digits[byte / 16], digits[byte % 16]};
    }
    return std::string(debug_folder) + "/.build-id/" + name.insert(2, "/") + ".debug";
}

/// A debug file of another build would give wrong names.
ElfFile open_matching(const std::string& path, std::string_view id) {
    ElfFile elf = open_elf(path);
    return elf && build_id_of(elf.get()) == id ? std::move(elf) : nullptr;
}

}  // namespace

ElfFile open_elf(const std::string& path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return nullptr;
    }
    ElfFile elf(elf_begin(file, ELF_C_READ_MMAP, nullptr));
    if (elf && (elf_kind(elf.get()) != ELF_K_ELF || elf_cntl(elf.get(), ELF_C_FDREAD) != 0)) {
        elf.reset();
    }
    close(file);
    return elf;
}

ElfFile open_by_build_id(std::string_view id, const std::string& path) {
    ElfFile elf = id.empty() ? nullptr : open_matching(path_of_build_id(id), id);
    return elf ? std::move(elf) : open_matching(path, id);
}

ElfFile open_debug_file(Elf* object, const std::string& path) {
    const std::string_view id = build_id_of(object);
    ElfFile found = open_by_build_id(id);
    GElf_Word checksum = 0;
    const char* link = dwelf_elf_gnu_debuglink(object, &checksum);
    const std::string folder(folder_of(path));
    for (const std::string& place :
         {folder, folder + ".debug/", std::string(debug_folder) + folder}) {
        if (!found && link != nullptr && place + link != path) {
            found = open_matching(place + link, id);
        }
    }
    return found;
}

std::vector<Section> sections_of(Elf* elf) {
    std::vector<Section> sections;
    std::size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header{};
        gelf_getshdr(section, &header);
        const char* name = elf_strptr(elf, names, header.sh_name);
        sections.push_back({section, header, name != nullptr ? name : ""});
    }
    return sections;
}

bool has_debug_sections(Elf* elf) {
    return std::ranges::any_of(sections_of(elf), [](const Section& section) {
        return section.name.ends_with("debug_info");
    });
}

void for_each_function(Elf* elf, const std::function<void(const char*, const GElf_Sym&)>& visit) {
    for (const Section& section : sections_of(elf)) {
        if (section.header.sh_type != SHT_SYMTAB && section.header.sh_type != SHT_DYNSYM) {
            continue;
        }
        Elf_Data* data = elf_getdata(section.handle, nullptr);
        GElf_Sym symbol{};
        for (int index = 0; gelf_getsym(data, index, &symbol) != nullptr; ++index) {
            const unsigned type = GELF_ST_TYPE(symbol.st_info);
            if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF) {
                continue;
            }
            if (const char* name = elf_strptr(elf, section.header.sh_link, symbol.st_name)) {
                visit(name, symbol);
            }
        }
    }
}

void for_each_import(Elf* elf, const std::function<void(const char*, std::uintptr_t slot)>& visit) {
    for (const Section& section : sections_of(elf)) {
        Elf_Scn* table = elf_getscn(elf, section.header.sh_link);
        GElf_Shdr header{};
        if (section.header.sh_type != SHT_RELA || gelf_getshdr(table, &header) == nullptr ||
            header.sh_type != SHT_DYNSYM) {
            continue;
        }
        Elf_Data* data = elf_getdata(section.handle, nullptr);
        Elf_Data* symbols = elf_getdata(table, nullptr);
        GElf_Rela relocation{};
        for (int index = 0; gelf_getrela(data, index, &relocation) != nullptr; ++index) {
            const auto number = static_cast<int>(GELF_R_SYM(relocation.r_info));
            GElf_Sym symbol{};
            if (number != 0 && gelf_getsym(symbols, number, &symbol) != nullptr) {
                if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name)) {
                    visit(name, relocation.r_offset);
                }
            }
        }
    }
}

Fingerprint::Fingerprint(Elf* elf) {
    constexpr std::size_t start_bytes = 1024;
    std::size_t bytes = 0;
    const char* first = elf_rawfile(elf, &bytes);
    mapped_ = {first, first != nullptr ? bytes : 0};
    start_ = first_chars(mapped_, start_bytes);
}

bool Fingerprint::holds() const {
    return mapped_.empty() ||
           (ReadablePages().contains(reinterpret_cast<std::uintptr_t>(&mapped_.back())) &&
            mapped_.starts_with(start_));
}

}  // namespace heapscope::native
