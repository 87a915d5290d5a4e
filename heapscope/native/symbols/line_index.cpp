#include "heapscope/native/symbols/line_index.h"

#include "heapscope/dwarf/line_program.h"

namespace heapscope::native {
namespace {

struct MappedSection {
    const std::uint8_t* bytes;
    std::uint64_t size;

    std::size_t read_some(std::uint64_t position, std::span<std::uint8_t> into) const {
        std::copy_n(bytes + position, into.size(), into.data());
        return into.size();
    }
};

/// Linkers move discarded code to address 0, or just below it.
bool is_code(std::uint64_t address) {
    return static_cast<std::int64_t>(address) > 0;
}

}  // namespace

std::optional<LineIndex> read_lines(const Elf_Data* section, std::uint64_t offset) {
    if (section == nullptr || section->d_buf == nullptr) {
        return std::nullopt;
    }
    dwarf::Cursor<MappedSection> cursor(
        {static_cast<const std::uint8_t*>(section->d_buf), section->d_size}, offset);
    LineIndex lines;
    const auto add = [&](const dwarf::Row& row, std::uint64_t end) {
        lines.add(row.address, end,
                  {static_cast<std::uint32_t>(row.file), static_cast<std::uint32_t>(row.line)});
    };
    if (!dwarf::LineProgram(cursor).run(is_code, add)) {
        return std::nullopt;
    }
    lines.sort();
    return lines;
}

}  // namespace heapscope::native
