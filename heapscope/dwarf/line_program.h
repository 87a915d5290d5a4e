#pragma once

#include "heapscope/dwarf/cursor.h"

namespace heapscope::dwarf {

struct Row {
    std::uint64_t address = 0;
    std::uint64_t file = 1;
    std::uint64_t line = 1;
};

/// The program in a unit's part of `.debug_line`, which yields each address's line.
template <typename Section>
class LineProgram {
public:
    /// Leaves the cursor at the lists of folders and files.
    explicit LineProgram(Cursor<Section>& cursor) : cursor_(cursor) {
        end_ = cursor_.read_length(offset_bytes_);
        version_ = static_cast<std::uint16_t>(cursor_.fixed(2));
        // The sizes of an address and of a segment selector.
        cursor_.skip(version_ >= 5 ? 2 : 0);
        const std::uint64_t header_bytes = cursor_.fixed(offset_bytes_);
        start_ = cursor_.position() + header_bytes;
        instruction_bytes_ = cursor_.byte();
        // The operations in a VLIW instruction, and whether a row begins a statement.
        cursor_.skip(version_ >= 4 ? 2 : 1);
        line_base_ = static_cast<std::int8_t>(cursor_.byte());
        line_range_ = cursor_.byte();
        first_special_opcode_ = cursor_.byte();
        for (unsigned opcode = 1; opcode < first_special_opcode_; ++opcode) {
            operand_counts_[opcode] = cursor_.byte();
        }
        if (version_ < 2 || version_ > 5 || line_range_ == 0) {
            cursor_.fail();
        }
    }

    std::uint16_t version() const { return version_; }
    std::uint8_t offset_bytes() const { return offset_bytes_; }

    /// Calls `add(row, end)` for each range of code. Rows for code that the linker has discarded
    /// may overlap real code, so a sequence is used only if `is_code` accepts its start. Returns
    /// false if the table is damaged.
    template <typename IsCode, typename Add>
    bool run(IsCode is_code, Add add) {
        // The row whose code ends where the next begins.
        Row open_row;
        bool is_open = false;
        bool is_kept = false;
        for (cursor_.seek(start_); cursor_.position() < end_ && !cursor_.failed();) {
            const Step step = run_opcode(cursor_.byte());
            if (step == Step::other) {
                continue;
            }
            if (step == Step::address) {
                // Only the first address is checked, because a sequence may end just past its
                // section.
                is_kept = is_open ? is_kept : is_code(row_.address);
                continue;
            }
            if (is_kept && is_open && open_row.address < row_.address) {
                add(open_row, row_.address);
            }
            open_row = row_;
            is_open = step == Step::row;
            if (step == Step::last_row) {
                row_ = {};
                is_kept = false;
            }
        }
        return !cursor_.failed();
    }

private:
    enum class Standard : std::uint8_t {
        extended = 0,
        copy = 1,
        advance_pc = 2,
        advance_line = 3,
        set_file = 4,
        const_add_pc = 8,
        fixed_advance_pc = 9,
    };

    enum class Extended : std::uint8_t { end_sequence = 1, set_address = 2 };

    /// What an opcode has yielded.
    enum class Step : std::uint8_t { other, address, row, last_row };

    Step run_opcode(std::uint8_t opcode) {
        if (opcode >= first_special_opcode_) {
            const int step = opcode - first_special_opcode_;
            advance(static_cast<std::uint64_t>(step / line_range_));
            row_.line += static_cast<std::uint64_t>(line_base_ + step % line_range_);
            return Step::row;
        }
        switch (Standard{opcode}) {
            case Standard::extended:
                return run_extended();
            case Standard::copy:
                return Step::row;
            case Standard::advance_pc:
                advance(cursor_.uleb128());
                break;
            case Standard::advance_line:
                row_.line += static_cast<std::uint64_t>(cursor_.sleb128());
                break;
            case Standard::set_file:
                row_.file = cursor_.uleb128();
                break;
            case Standard::const_add_pc:
                advance((255U - first_special_opcode_) / line_range_);
                break;
            case Standard::fixed_advance_pc:
                row_.address += cursor_.fixed(2);
                break;
            default:
                for (unsigned left = operand_counts_[opcode]; left > 0; --left) {
                    cursor_.uleb128();
                }
        }
        return Step::other;
    }

    Step run_extended() {
        const std::uint64_t bytes = cursor_.uleb128();
        if (bytes == 0) {
            return Step::other;
        }
        const Extended opcode{cursor_.byte()};
        if (opcode == Extended::set_address && bytes - 1 == sizeof(std::uintptr_t)) {
            row_.address = cursor_.fixed(sizeof(std::uintptr_t));
            return Step::address;
        }
        cursor_.skip(bytes - 1);
        return opcode == Extended::end_sequence ? Step::last_row : Step::other;
    }

    void advance(std::uint64_t instructions) { row_.address += instructions * instruction_bytes_; }

    Cursor<Section>& cursor_;
    std::uint64_t start_ = 0;
    std::uint64_t end_ = 0;
    std::uint16_t version_ = 0;
    std::uint8_t offset_bytes_ = 4;
    std::uint8_t instruction_bytes_ = 0;
    std::int8_t line_base_ = 0;
    std::uint8_t line_range_ = 0;
    std::uint8_t first_special_opcode_ = 0;
    std::array<std::uint8_t, 256> operand_counts_{};
    Row row_;
};

}  // namespace heapscope::dwarf
