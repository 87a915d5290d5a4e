#pragma once

#include <optional>

#include "heapscope/tool/debug_info/elf_file.h"

namespace heapscope::tool::debug_info {

/// The sections that lines and inlined calls are read from, copied to memory. Whatever then
/// happens to the file, they can be read.
class SectionCopies final : public DebugSections {
public:
    explicit SectionCopies(const ElfFile& elf);

    /// Returns the most memory that the copies could take, or nothing if the file cannot be read
    /// from copies alone.
    static std::optional<std::uint64_t> bytes_needed(const ElfFile& elf);

    Section debug_section(std::string_view name) const override;
    /// Whether any of what has been read so far could not be uncompressed.
    bool is_damaged() const { return std::ranges::any_of(copies_, &SectionCopy::is_damaged); }

private:
    static constexpr std::array<std::string_view, 8> names = {
        "info", "abbrev", "line", "str", "line_str", "str_offsets", "ranges", "rnglists"};

    mutable std::array<SectionCopy, names.size()> copies_;
};

/// The sections of an open file. zlib sections are copied and decoded here, because the core would
/// end the process on a damaged stream.
class CheckedSections final : public DebugSections {
public:
    explicit CheckedSections(DiImage* image) : elf_(image) {}

    Section debug_section(std::string_view name) const override;

private:
    ElfFile elf_;
    mutable std::array<SectionCopy, 12> copies_;
    mutable std::size_t copy_count_ = 0;
};

}  // namespace heapscope::tool::debug_info
