#include "heapscope/tool/debug_info/elf_file.h"

#include <elf.h>

#include "heapscope/base/text.h"

namespace heapscope::tool::debug_info {
namespace {

constexpr bool is_64_bit = sizeof(Addr) == 8;
using FileHeader = std::conditional_t<is_64_bit, Elf64_Ehdr, Elf32_Ehdr>;
using SectionHeader = std::conditional_t<is_64_bit, Elf64_Shdr, Elf32_Shdr>;
using CompressionHeader = std::conditional_t<is_64_bit, Elf64_Chdr, Elf32_Chdr>;

bool is_readable(Compression method) {
    return method == Compression::none || method == Compression::zlib ||
           (method == Compression::zstd && core_reads_zstd);
}

Section whole_file(DiImage* image) {
    return {image, 0, image != nullptr ? ML_(img_real_size)(image) : 0};
}

bool is_elf(const FileHeader& header) {
    return std::string_view(reinterpret_cast<const char*>(header.e_ident), SELFMAG) == ELFMAG;
}

/// Empty unless the section lies within the file.
Section contents_of(const SectionHeader& header, const Section& file) {
    const bool is_stored = header.sh_type != SHT_NOBITS && header.sh_offset <= file.size &&
                           header.sh_size <= file.size - header.sh_offset;
    return is_stored ? Section{file.image, header.sh_offset, header.sh_size} : Section{};
}

Vector<SectionHeader> read_section_headers(const Section& file, const FileHeader& header) {
    Vector<SectionHeader> sections;
    if (!is_elf(header) || header.e_shentsize != sizeof(SectionHeader)) {
        return sections;
    }
    Cursor cursor(file, header.e_shoff);
    while (sections.size() < header.e_shnum && !cursor.failed()) {
        sections.push_back(cursor.record<SectionHeader>());
    }
    return sections;
}

}  // namespace

ElfFile::ElfFile(DiImage* image) {
    const Section file = whole_file(image);
    const auto header = Cursor(file, 0).record<FileHeader>();
    const Vector<SectionHeader> sections = read_section_headers(file, header);
    if (header.e_shstrndx >= sections.size()) {
        return;
    }
    const Section names = contents_of(sections[header.e_shstrndx], file);
    names_.grow_to(static_cast<std::size_t>(names.size) + 1);
    Cursor(names, 0).read({reinterpret_cast<std::uint8_t*>(names_.data()), names_.size() - 1});

    for (const SectionHeader& section : sections) {
        if ((section.sh_flags & SHF_EXECINSTR) != 0) {
            code_.push_back({section.sh_addr, section.sh_addr + section.sh_size});
            holds_code_ = holds_code_ || section.sh_type != SHT_NOBITS;
        }
        std::string_view name = section.sh_name < names.size ? &names_[section.sh_name] : "";
        const bool is_gnu = consume(name, ".zdebug_");
        if (is_gnu || consume(name, ".debug_")) {
            const Header usual =
                (section.sh_flags & SHF_COMPRESSED) != 0 ? Header::standard : Header::none;
            add_debug_section(static_cast<std::size_t>(name.data() - names_.data()),
                              contents_of(section, file), is_gnu ? Header::gnu : usual);
        }
    }
}

void ElfFile::add_debug_section(std::size_t name, Section stored, Header header) {
    StoredSection section{stored};
    Cursor cursor(stored, 0);
    if (header == Header::standard) {
        const auto fields = cursor.record<CompressionHeader>();
        section.compression = Compression{fields.ch_type};
        section.uncompressed_size = fields.ch_size;
    } else if (header == Header::gnu) {
        // "ZLIB", and then the size with its most significant byte first.
        cursor.skip(4);
        section.compression = Compression::zlib;
        for (int i = 0; i < 8; ++i) {
            section.uncompressed_size = section.uncompressed_size << 8 | cursor.byte();
        }
    }
    section.bytes.offset += cursor.position();
    section.bytes.size -= cursor.position();
    if (section.bytes.size != 0) {
        debug_sections_.push_back({name, section});
    }
}

const ElfFile::DebugSection* ElfFile::find(std::string_view name) const {
    const DebugSection* found = std::ranges::find_if(
        debug_sections_,
        [&](const DebugSection& section) { return &names_[section.name] == name; });
    return found != debug_sections_.end() ? found : nullptr;
}

StoredSection ElfFile::stored_section(std::string_view name) const {
    const DebugSection* section = find(name);
    return section != nullptr ? section->stored : StoredSection{};
}

Section ElfFile::debug_section(std::string_view name) const {
    const auto [bytes, compression, size] = stored_section(name);
    if (compression == Compression::none) {
        return bytes;
    }
    if (!is_readable(compression)) {
        return {};
    }
    return {bytes.image,
            mark_compressed(bytes.image, bytes.offset, bytes.size, size, index_of(compression)),
            size};
}

bool ElfFile::has_unknown_compression() const {
    return std::ranges::any_of(debug_sections_, [](const DebugSection& section) {
        return !is_readable(section.stored.compression);
    });
}

OpenImage::OpenImage(std::string_view path) {
    TextBuffer name = TextBuffer::of(path);
    vg_stat status{};
    if (sr_isError(VG_(stat)(name.c_str(), &status)) == 0 && VKI_S_ISREG(status.mode)) {
        image_ = ML_(img_from_local_file)(name.c_str());
    }
}

OpenImage::~OpenImage() {
    if (image_ != nullptr) {
        ML_(img_done)(image_);
    }
}

bool is_elf_file(std::string_view path) {
    const OpenImage opened(path);
    return is_elf(Cursor(whole_file(opened.image()), 0).record<FileHeader>());
}

}  // namespace heapscope::tool::debug_info
