#include "heapscope/tool/debug_info/section_copies.h"

namespace heapscope::tool::debug_info {
namespace {

bool can_copy(Compression method) {
    return method == Compression::none || (method == Compression::zlib && core_decodes_streams);
}

Vector<std::uint8_t> copy_of(const Section& section) {
    Vector<std::uint8_t> bytes;
    const auto size = static_cast<std::size_t>(section.size);
    std::uint8_t* const room = bytes.spare(size);
    for (std::size_t done = 0; done < size;) {
        done += section.read_some(done, {room + done, size - done});
    }
    bytes.commit(room + size);
    return bytes;
}

}  // namespace

SectionCopies::SectionCopies(const ElfFile& elf) {
    for (std::size_t i = 0; i < names.size(); ++i) {
        const StoredSection stored = elf.stored_section(names[i]);
        copies_[i] = stored.compression == Compression::none
                         ? SectionCopy(copy_of(stored.bytes))
                         : SectionCopy(copy_of(stored.bytes),
                                       static_cast<std::size_t>(stored.uncompressed_size));
    }
}

std::optional<std::uint64_t> SectionCopies::bytes_needed(const ElfFile& elf) {
    // Split DWARF, which always has this section, leads on to more files.
    if (elf.has_debug_section("addr")) {
        return std::nullopt;
    }
    std::uint64_t total = 0;
    for (const std::string_view name : names) {
        const StoredSection stored = elf.stored_section(name);
        const std::uint64_t bytes = std::max(stored.bytes.size, stored.uncompressed_size);
        if (bytes > UINT32_MAX || !can_copy(stored.compression)) {
            return std::nullopt;
        }
        total += bytes;
    }
    return total;
}

Section SectionCopies::debug_section(std::string_view name) const {
    const auto* found = std::ranges::find(names, name);
    if (found == names.end()) {
        return {};
    }
    SectionCopy& copy = copies_[static_cast<std::size_t>(found - names.begin())];
    return {.size = copy.size(), .copy = &copy};
}

Section CheckedSections::debug_section(std::string_view name) const {
    constexpr std::uint64_t zlibs_best_ratio = 1032;
    const StoredSection stored = elf_.stored_section(name);
    if (stored.compression != Compression::zlib || !core_decodes_streams) {
        return elf_.debug_section(name);
    }
    if (copy_count_ == copies_.size() ||
        stored.uncompressed_size / zlibs_best_ratio > stored.bytes.size) {
        return {};
    }
    SectionCopy& copy = copies_[copy_count_++] =
        SectionCopy(copy_of(stored.bytes), static_cast<std::size_t>(stored.uncompressed_size));
    return {.size = copy.size(), .copy = &copy};
}

}  // namespace heapscope::tool::debug_info
