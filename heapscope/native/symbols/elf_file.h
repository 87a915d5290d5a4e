#pragma once

#include <gelf.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace heapscope::native {

struct CloseElf {
    void operator()(Elf* elf) const { elf_end(elf); }
};

using ElfFile = std::unique_ptr<Elf, CloseElf>;

/// An object's own file and its separate debug file. Either may be null.
struct ElfFiles {
    Elf* object = nullptr;
    Elf* debug = nullptr;
};

/// Null if there is none. The file is mapped, and holds no descriptor.
ElfFile open_elf(const std::string& path);

/// The separate debug file of the object at `path`, by its build id or its debug link; or null.
/// It looks on this machine only.
ElfFile open_debug_file(Elf* object, const std::string& path);

/// The file with this build id: in the system's folder, else at `path`; or null.
ElfFile open_by_build_id(std::string_view id, const std::string& path = {});

struct Section {
    Elf_Scn* handle;
    GElf_Shdr header;
    std::string_view name;
};

/// None if `elf` is null.
std::vector<Section> sections_of(Elf* elf);

bool has_debug_sections(Elf* elf);

/// Visits the functions that the file defines, in both of its symbol tables.
void for_each_function(Elf* elf, const std::function<void(const char*, const GElf_Sym&)>& visit);

/// Visits each word that the loader fills with the address of a symbol.
void for_each_import(Elf* elf, const std::function<void(const char*, std::uintptr_t slot)>& visit);

/// Tells whether a mapped file has been overwritten in place, as by `cp`. Reading it could then
/// give wrong names, or SIGBUS.
class Fingerprint {
public:
    /// The file may be null, and must stay open.
    explicit Fingerprint(Elf* elf = nullptr);

    bool holds() const;

private:
    std::string_view mapped_;
    /// The headers and the build id.
    std::string start_;
};

}  // namespace heapscope::native
