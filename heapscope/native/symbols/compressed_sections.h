#pragma once

#include <gelf.h>

#include <vector>

namespace heapscope::native {

/// Unpacks a file's compressed debug sections, including those in zstd's format, which libelf reads
/// only from version 0.189 and only if it was built to. libdw would skip those without an error.
class UnpackedSections {
public:
    /// Nothing may read the file's debug sections once this object is gone.
    void unpack(Elf* elf);

    bool has_failed() const { return has_failed_; }

private:
    bool unpack_zstd(Elf* elf, Elf_Scn* section, GElf_Shdr header);

    std::vector<std::vector<char>> contents_;
    bool has_failed_ = false;
};

}  // namespace heapscope::native
