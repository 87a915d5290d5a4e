#pragma once

#include "heapscope/tool/debug_info/section.h"

namespace heapscope::tool::debug_info {

/// The section table of an ELF file. Any other file has no sections, and neither has a null image.
class ElfFile {
public:
    explicit ElfFile(DiImage* image);

    /// The contents of `.debug_NAME`, or of the older `.zdebug_NAME`, uncompressed.
    Section debug_section(std::string_view name) const;
    bool has_debug_section(std::string_view name) const { return find(name) != nullptr; }

    /// Whether a section is compressed in a way that the core cannot undo.
    bool has_unknown_compression() const;

    /// Whether the address lies in a section of code. A linker leaves the debug information of the
    /// functions that it discards, and points it at an address that does not.
    bool is_code(std::uint64_t address) const {
        return std::ranges::any_of(
            code_, [&](const Extent& code) { return address - code.address < code.size; });
    }

private:
    /// What a compressed section begins with.
    enum class Header : std::uint8_t { none, standard, gnu };

    struct Extent {
        std::uint64_t address;
        std::uint64_t size;
    };

    struct DebugSection {
        /// Where the name goes on after `.debug_`.
        std::size_t name;
        Section stored;
        /// An `ELFCOMPRESS_` value, or 0.
        std::uint32_t compression;
        std::uint64_t uncompressed_size;
    };

    const DebugSection* find(std::string_view name) const;
    void add_debug_section(std::size_t name, Section stored, Header header);

    Vector<char> names_;
    Vector<DebugSection> debug_sections_;
    Vector<Extent> code_;
};

/// Opens a regular file for as long as it lives. `image` is null if that fails.
class OpenImage {
public:
    explicit OpenImage(std::string_view path);
    OpenImage(const OpenImage&) = delete;
    OpenImage& operator=(const OpenImage&) = delete;
    ~OpenImage();

    DiImage* image() const { return image_; }

private:
    DiImage* image_ = nullptr;
};

bool is_elf_file(std::string_view path);

}  // namespace heapscope::tool::debug_info
