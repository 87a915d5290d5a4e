#include "heapscope/native/symbols/compressed_sections.h"

#include "config.h"

#if defined(HAVE_NATIVE_ZSTD)
#include <zstd.h>
#endif

#include "heapscope/native/symbols/elf_file.h"

namespace heapscope::native {

void UnpackedSections::unpack(Elf* elf) {
    for (const Section& section : sections_of(elf)) {
        if ((section.header.sh_flags & SHF_COMPRESSED) != 0 &&
            section.name.starts_with(".debug_") && elf_compress(section.handle, 0, 0) < 0 &&
            !unpack_zstd(elf, section.handle, section.header)) {
            has_failed_ = true;
        }
    }
}

bool UnpackedSections::unpack_zstd([[maybe_unused]] Elf* elf, [[maybe_unused]] Elf_Scn* section,
                                   [[maybe_unused]] GElf_Shdr header) {
#if defined(HAVE_NATIVE_ZSTD)
    constexpr GElf_Word zstd_format = 2;
    // zstd needs four bytes for each block of 128 KiB, so a larger ratio means damage.
    constexpr std::size_t largest_ratio = 32768;
    GElf_Chdr packing{};
    Elf_Data* data = elf_getdata(section, nullptr);
    if (data == nullptr || gelf_getchdr(section, &packing) == nullptr ||
        packing.ch_type != zstd_format || packing.ch_size / largest_ratio > data->d_size) {
        return false;
    }
    const std::size_t start = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
    std::vector<char> bytes(packing.ch_size);
    header.sh_flags &= ~GElf_Xword{SHF_COMPRESSED};
    if (ZSTD_decompress(bytes.data(), bytes.size(), static_cast<const char*>(data->d_buf) + start,
                        data->d_size - start) != bytes.size() ||
        gelf_update_shdr(section, &header) == 0) {
        return false;
    }
    data->d_type = ELF_T_BYTE;
    data->d_size = bytes.size();
    data->d_buf = contents_.emplace_back(std::move(bytes)).data();
    return true;
#else
    return false;
#endif
}

}  // namespace heapscope::native
