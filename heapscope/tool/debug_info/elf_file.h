#pragma once

#include "heapscope/tool/debug_info/intervals.h"
#include "heapscope/tool/debug_info/section.h"

namespace heapscope::tool::debug_info {

/// A section as the file holds it, without the header of a compressed one.
struct StoredSection {
    Section bytes;
    Compression compression = Compression::none;
    std::uint64_t uncompressed_size = 0;
};

/// The section table of an ELF file. Any other file has no sections, and neither has a null image.
class ElfFile final : public DebugSections {
public:
    explicit ElfFile(DiImage* image);

    Section debug_section(std::string_view name) const override;
    StoredSection stored_section(std::string_view name) const;
    bool has_debug_section(std::string_view name) const { return find(name) != nullptr; }

    /// Whether a section is compressed in a way that the core cannot undo.
    bool has_unknown_compression() const;

    /// The sections of code.
    std::span<const Range> code() const { return code_; }
    /// Whether the code that the file describes is in another file.
    bool is_separate_debug_file() const { return !holds_code_; }

private:
    /// What a compressed section begins with.
    enum class Header : std::uint8_t { none, standard, gnu };

    struct DebugSection {
        /// Where the name goes on after `.debug_`.
        std::size_t name;
        StoredSection stored;
    };

    const DebugSection* find(std::string_view name) const;
    void add_debug_section(std::size_t name, Section stored, Header header);

    Vector<char> names_;
    Vector<DebugSection> debug_sections_;
    Vector<Range> code_;
    bool holds_code_ = false;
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
