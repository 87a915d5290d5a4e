// The code in the process, as the kernel lists it. Asking the loader would take its lock, which a
// thread may hold while it allocates, and which a forked child can find held for ever.
#pragma once

#include <link.h>

#include <map>

#include "heapscope/native/symbols/address_space.h"
#include "heapscope/native/symbols/object_file.h"

namespace heapscope::native {

struct CodeMapping : Mapping {
    /// Where the start of the same file is mapped, or 0.
    std::uintptr_t header = 0;
};

/// One executable mapping. Its file is opened at once, as it may be replaced or put out of reach,
/// and read when it is first needed.
class LoadedCode {
public:
    explicit LoadedCode(CodeMapping mapping);

    const CodeMapping& mapping() const { return mapping_; }
    /// As `dl_iterate_phdr` would describe it. Generated code has no segments.
    dl_phdr_info layout();
    ObjectFile& file();
    /// These two give parts of `file` without reading any debug information.
    ElfFiles files();
    const SymbolTable& symbols();
    /// A number that is unique to this code. It changes if the file is overwritten.
    std::uint64_t serial();
    void open_debug_file();
    void forget_debug_info() { file_.reset(); }

private:
    void read_segments();
    void reopen_if_overwritten();

    CodeMapping mapping_;
    std::uint64_t serial_;
    bool has_read_segments_ = false;
    std::vector<ElfW(Phdr)> segments_;
    std::uintptr_t bias_ = 0;
    ElfFile elf_;
    ElfFile debug_file_;
    Fingerprint elf_print_;
    Fingerprint debug_print_;
    bool has_sought_debug_file_ = false;
    std::unique_ptr<SymbolTable> symbols_;
    std::unique_ptr<ObjectFile> file_;
};

class CodeMap {
public:
    /// Null if there is no code. The address must be on the calling thread's stack of calls.
    LoadedCode* find(std::uintptr_t address);
    /// Like `find`, but it knows only what the last `refresh` saw.
    LoadedCode* find_known(std::uintptr_t address);
    void refresh();
    void open_debug_files();
    void forget_debug_info();
    /// What `refresh` has found gone since the last call.
    std::vector<AddressRange> take_unloaded() { return std::exchange(unloaded_, {}); }

private:
    std::map<std::uintptr_t, LoadedCode> by_end_;
    std::vector<AddressRange> unloaded_;
};

}  // namespace heapscope::native
