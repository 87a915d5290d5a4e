#include "heapscope/inspect/stacks/unwind_tables.h"

#include "heapscope/base/text.h"

namespace heapscope::inspect {
namespace {

using Cursor = ProgramImage::Cursor;
using Rule = UnwindRules::Rule;

/// The address of the `.eh_frame_hdr` of the object that holds the code, or 0.
std::uintptr_t find_index(ProgramImage& image, std::uintptr_t code) {
    const MapsLine* mapping = image.code_at(code);
    const std::uintptr_t start = mapping != nullptr ? image.header_of(*mapping) : 0;
    if (start == 0) {
        return 0;
    }
    Cursor cursor = image.cursor_at(start);
    const auto header = cursor.record<elf::Header>();
    if (std::string_view(reinterpret_cast<const char*>(header.e_ident), SELFMAG) != ELFMAG) {
        return 0;
    }
    const std::uint64_t offset = mapping->file_offset + (code - mapping->range.begin);
    std::optional<std::uint64_t> bias;
    std::optional<std::uint64_t> index;
    cursor.seek(start + header.e_phoff);
    for (unsigned left = header.e_phnum; left > 0; --left) {
        const auto segment = cursor.record<elf::Segment>();
        if (segment.p_type == PT_GNU_EH_FRAME) {
            index = segment.p_vaddr;
        } else if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
            bias = code - (segment.p_vaddr + offset - segment.p_offset);
        }
    }
    return bias && index ? static_cast<std::uintptr_t>(*bias + *index) : 0;
}

std::uintptr_t read_offset(Cursor& cursor) {
    return static_cast<std::uintptr_t>(static_cast<std::int32_t>(cursor.fixed(4)));
}

/// The low half of `encoding` gives the format, and the high half what the number is relative to.
std::uintptr_t read_pointer(Cursor& cursor, std::uint8_t encoding) {
    enum Format : std::uint8_t { word = 0, udata4 = 3, udata8 = 4, sdata4 = 11, sdata8 = 12 };
    constexpr unsigned relative_to_itself = 0x10;
    const auto base = static_cast<std::uintptr_t>(
        (encoding & 0x70) == relative_to_itself ? cursor.position() : 0);
    switch (encoding & 0x0f) {
        case word:
            return base + static_cast<std::uintptr_t>(cursor.fixed(sizeof base));
        case udata4:
            return base + static_cast<std::uintptr_t>(cursor.fixed(4));
        case sdata4:
            return base + read_offset(cursor);
        case udata8:
        case sdata8:
            return base + static_cast<std::uintptr_t>(cursor.fixed(8));
        default:
            cursor.fail();
            return 0;
    }
}

/// The address of the last function's entry that begins at or before the code, or 0.
std::uintptr_t search_index(ProgramImage& image, std::uintptr_t index, std::uintptr_t code) {
    // Every linker writes the table as pairs of 32-bit offsets from the index.
    constexpr std::uint8_t usual_table_encoding = 0x3b;
    Cursor cursor = image.cursor_at(index);
    const auto [version, start_encoding, count_encoding, table_encoding] =
        cursor.record<std::array<std::uint8_t, 4>>();
    if (version != 1 || table_encoding != usual_table_encoding) {
        return 0;
    }
    read_pointer(cursor, start_encoding);
    std::uint64_t high = read_pointer(cursor, count_encoding);
    const std::uint64_t table = cursor.position();
    std::uintptr_t found = 0;
    for (std::uint64_t low = 0; low < high;) {
        const std::uint64_t middle = low + (high - low) / 2;
        cursor.seek(table + 8 * middle);
        if (index + read_offset(cursor) <= code) {
            found = index + read_offset(cursor);
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return cursor.failed() ? 0 : found;
}

// clang-format off
enum class Instruction : std::uint8_t {
    nop, set_loc, advance_loc1, advance_loc2, advance_loc4, offset_extended, restore_extended,
    undefined, same_value, in_register, remember_state, restore_state, def_cfa, def_cfa_register,
    def_cfa_offset, def_cfa_expression, expression, offset_extended_sf, def_cfa_sf,
    def_cfa_offset_sf, val_offset, val_offset_sf, val_expression,
    negate_ra_state = 0x2d, gnu_args_size,
    // These have an operand in their low six bits.
    advance_loc = 0x40, offset = 0x80, restore = 0xc0,
};
// clang-format on

/// Runs the instructions of a function's entry, and of the common entry that it refers to.
class Interpreter {
public:
    Interpreter(ProgramImage& image, std::uintptr_t entry, std::uintptr_t code)
        : cursor_(image.cursor_at(entry)), code_(code) {}

    std::optional<UnwindRules> run() {
        const std::uint64_t end = read_length();
        const std::uint64_t link = cursor_.position();
        cursor_.seek(link - cursor_.fixed(4));
        run_common_entry();
        initial_ = rules_;

        cursor_.seek(link + 4);
        location_ = read_pointer(cursor_, pointer_encoding_);
        if (code_ - location_ >= read_pointer(cursor_, pointer_encoding_ & 0x0f)) {
            return std::nullopt;
        }
        cursor_.skip(has_augmentation_ ? cursor_.uleb128() : 0);
        run_until(end);
        return cursor_.failed() ? std::nullopt : std::optional(rules_);
    }

private:
    std::uint64_t read_length() {
        std::uint8_t offset_bytes = 0;
        return cursor_.read_length(offset_bytes);
    }

    void run_common_entry() {
        const std::uint64_t end = read_length();
        const bool is_common = cursor_.fixed(4) == 0;
        const std::uint8_t version = cursor_.byte();
        const TextBuffer augmentation = cursor_.text();
        code_factor_ = cursor_.uleb128();
        data_factor_ = static_cast<std::uint64_t>(cursor_.sleb128());
        const std::uint64_t return_address = version == 1 ? cursor_.byte() : cursor_.uleb128();
        rules_.return_address = static_cast<unsigned>(return_address);
        std::string_view letters = augmentation.view();
        has_augmentation_ = consume(letters, "z");
        if (has_augmentation_) {
            read_augmentation(letters);
        }
        if (!is_common || return_address >= Registers::most ||
            (!has_augmentation_ && !letters.empty())) {
            cursor_.fail();
        }
        run_until(end);
    }

    void read_augmentation(std::string_view letters) {
        const std::uint64_t bytes = cursor_.uleb128();
        const std::uint64_t end = cursor_.position() + bytes;
        for (const char letter : letters) {
            if (letter == 'R') {
                pointer_encoding_ = cursor_.byte();
            } else if (letter == 'P') {
                read_pointer(cursor_, cursor_.byte());
            } else if (letter == 'L') {
                cursor_.byte();
            } else if (letter == 'S') {
                rules_.is_signal_frame = true;
            }
        }
        cursor_.seek(end);
    }

    void run_until(std::uint64_t end) {
        while (cursor_.position() < end && location_ <= code_ && !cursor_.failed()) {
            const std::uint8_t byte = cursor_.byte();
            execute(static_cast<Instruction>(byte < 0x40 ? byte : byte & 0xc0), byte & 0x3fU);
        }
    }

    std::uint64_t unsigned_offset() { return cursor_.uleb128() * data_factor_; }
    std::uint64_t signed_offset() {
        return static_cast<std::uint64_t>(cursor_.sleb128()) * data_factor_;
    }

    std::uint64_t pass_expression() {
        const std::uint64_t position = cursor_.position();
        cursor_.skip(cursor_.uleb128());
        return position;
    }

    void set(std::uint64_t number, Rule rule) {
        if (number < Registers::most) {
            rules_.registers[static_cast<std::size_t>(number)] = rule;
        }
    }

    void reset(std::uint64_t number) {
        set(number, initial_.registers[static_cast<std::size_t>(number % Registers::most)]);
    }

    void execute(Instruction instruction, unsigned operand) {
        using enum Instruction;
        switch (instruction) {
            case nop:
            case negate_ra_state:
                break;
            case gnu_args_size:
                cursor_.uleb128();
                break;
            case set_loc:
                location_ = read_pointer(cursor_, pointer_encoding_);
                break;
            case advance_loc:
                location_ += operand * code_factor_;
                break;
            case advance_loc1:
            case advance_loc2:
            case advance_loc4:
                location_ += cursor_.fixed(1U << (operand - index_of(advance_loc1))) * code_factor_;
                break;
            case offset:
                set(operand, {Rule::Kind::at_offset, unsigned_offset()});
                break;
            case restore:
                reset(operand);
                break;
            case remember_state:
                remembered_.push_back(rules_);
                break;
            case restore_state:
                restore_all();
                break;
            case def_cfa:
            case def_cfa_sf:
            case def_cfa_register:
                rules_.frame_address = {Rule::Kind::in_register, cursor_.uleb128()};
                if (instruction != def_cfa_register) {
                    execute(instruction == def_cfa ? def_cfa_offset : def_cfa_offset_sf, 0);
                }
                break;
            case def_cfa_offset:
                rules_.frame_offset = cursor_.uleb128();
                break;
            case def_cfa_offset_sf:
                rules_.frame_offset = signed_offset();
                break;
            case def_cfa_expression:
                rules_.frame_address = {Rule::Kind::is_expression, pass_expression()};
                break;
            default:
                execute_for_register(instruction, cursor_.uleb128());
        }
    }

    void restore_all() {
        if (remembered_.empty()) {
            return cursor_.fail();
        }
        rules_ = remembered_.back();
        remembered_.shrink_to(remembered_.size() - 1);
    }

    void execute_for_register(Instruction instruction, std::uint64_t number) {
        using enum Rule::Kind;
        switch (instruction) {
            case Instruction::offset_extended:
                return set(number, {at_offset, unsigned_offset()});
            case Instruction::offset_extended_sf:
                return set(number, {at_offset, signed_offset()});
            case Instruction::val_offset:
                return set(number, {is_offset, unsigned_offset()});
            case Instruction::val_offset_sf:
                return set(number, {is_offset, signed_offset()});
            case Instruction::restore_extended:
                return reset(number);
            case Instruction::undefined:
                return set(number, {undefined});
            case Instruction::same_value:
                return set(number, {in_register, number});
            case Instruction::in_register:
                return set(number, {in_register, cursor_.uleb128()});
            case Instruction::expression:
                return set(number, {at_expression, pass_expression()});
            case Instruction::val_expression:
                return set(number, {is_expression, pass_expression()});
            default:
                return cursor_.fail();
        }
    }

    Cursor cursor_;
    std::uint64_t code_;
    /// The code that the rules so far are for.
    std::uint64_t location_ = 0;
    std::uint64_t code_factor_ = 0;
    std::uint64_t data_factor_ = 0;
    std::uint8_t pointer_encoding_ = 0;
    bool has_augmentation_ = false;
    UnwindRules rules_;
    UnwindRules initial_;
    Vector<UnwindRules> remembered_;
};

}  // namespace

std::optional<UnwindRules> find_unwind_rules(ProgramImage& image, std::uintptr_t code) {
    const std::uintptr_t index = find_index(image, code);
    const std::uintptr_t entry = index != 0 ? search_index(image, index, code) : 0;
    return entry != 0 ? Interpreter(image, entry, code).run() : std::nullopt;
}

}  // namespace heapscope::inspect
