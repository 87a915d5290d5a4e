#include "heapscope/native/triggers/function_code.h"

#include <cstring>

#include "heapscope/base/text.h"
#include "heapscope/native/system.h"
#include "heapscope/recorder/triggers/trigger.h"

namespace heapscope::native {
namespace {

using Kind = Instruction::Kind;

/// A short jump begins at most this far from its target.
constexpr std::uintptr_t short_reach = 130;

/// A jump at the head, even behind `endbr64`, displaces no instruction that begins later than this.
constexpr std::uintptr_t entry_window_bytes = 9;

bool is_short_jump(std::uint8_t opcode) {
    return opcode == 0xeb || (opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0;
}

bool has_between(const std::set<std::uintptr_t>& addresses, std::uintptr_t low,
                 std::uintptr_t high) {
    const auto next = addresses.upper_bound(low);
    return next != addresses.end() && *next < high;
}

}  // namespace

std::vector<Instruction> decode_all(const ObjectCode& object, AddressRange range) {
    const std::string_view code = first_chars(object.code_from(range.begin), range.size());
    std::vector<Instruction> instructions;
    for (std::uintptr_t at = range.begin; at < range.end; at = instructions.back().end()) {
        const std::optional<Instruction> next = decode(without_first(code, at - range.begin), at);
        if (!next) {
            return {};
        }
        instructions.push_back(*next);
    }
    return instructions;
}

FunctionCode::FunctionCode(ObjectCode& object, AddressRange range,
                           const ObjectCode::Branches& long_branches)
    : object_(object), range_(range), instructions_(decode_all(object, range)) {
    if (instructions_.empty()) {
        return;
    }
    head_ = instructions_.size() > 1 && instructions_[0].kind == Kind::landing_mark ? 1 : 0;
    for (const Instruction& instruction : instructions_) {
        (instruction.is_jump() ? jump_targets_ : other_targets_).insert(instruction.target);
    }
    find_jump_tables();
    const std::uintptr_t padded_end = range.widened_to(alignment).end;
    for (auto branch = long_branches.lower_bound(range.begin);
         branch != long_branches.end() && branch->first < padded_end; ++branch) {
        if (!range.contains(branch->second)) {
            note_branch_from_outside(branch->second, branch->first);
        }
    }
    find_short_jumps_from({range.begin - short_reach, range.begin});
    find_short_jumps_from({range.end, padded_end + short_reach});
    find_other_entries();
    find_padding();
}

bool FunctionCode::is_head(std::uintptr_t address) const {
    return address == range_.begin || address == instructions_[head_].address;
}

bool FunctionCode::loops_to_head(const Instruction& instruction) const {
    return instruction.is_jump() && is_head(instruction.target);
}

// Any address that the function takes may be that of a label, or of a table of labels.
void FunctionCode::find_jump_tables() {
    const bool jumps_indirectly = std::ranges::any_of(instructions_, [](const Instruction& one) {
        return one.kind == Kind::jump && one.target == 0 && one.relative_operand == 0;
    });
    for (const Instruction& instruction : instructions_) {
        (range_.contains(instruction.table) ? other_targets_ : tables_).insert(instruction.table);
    }
    for (const std::uintptr_t table : tables_) {
        if (table != 0 && jumps_indirectly) {
            read_jump_table<std::int32_t>(table, table);
            read_jump_table<std::uintptr_t>(table, 0);
            // The loader may not have relocated it yet.
            read_jump_table<std::uintptr_t>(table, object_.bias());
        }
    }
}

// A table's length is unknown. Reading on into the next table only adds needless labels, which is
// harmless. A loop causes a refusal, so it counts only while the entries still seem to be this
// table's.
template <typename Entry>
void FunctionCode::read_jump_table(std::uintptr_t table, std::uintptr_t base) {
    constexpr std::size_t most_entries = 4096;
    ReadablePages readable;
    bool is_within_table = true;
    for (std::size_t index = 0; index < most_entries; ++index) {
        const std::uintptr_t place = table + index * sizeof(Entry);
        if (place % sizeof(Entry) != 0 || !readable.contains(place)) {
            return;
        }
        Entry entry = 0;
        std::memcpy(&entry, reinterpret_cast<const void*>(place), sizeof entry);
        const std::uintptr_t label = base + static_cast<std::uintptr_t>(entry);
        if (object_.code_from(label).empty()) {
            return;
        }
        other_targets_.insert(label);
        is_within_table =
            is_within_table && (index == 0 || !tables_.contains(place)) &&
            (!range_.contains(label) ||
             std::ranges::binary_search(instructions_, label, {}, &Instruction::address));
        // A table of absolute addresses that holds the entry may as well be one of functions.
        has_hidden_loop_ |=
            is_within_table && is_head(label) && (std::is_signed_v<Entry> || label != range_.begin);
    }
}

// Many bytes look like a short jump, so a neighbour that seems to have one is decoded.
void FunctionCode::find_short_jumps_from(AddressRange neighbourhood) {
    const AddressRange padded{range_.begin, range_.widened_to(alignment).end};
    for (std::uintptr_t at = neighbourhood.begin; at < neighbourhood.end; ++at) {
        const std::string_view code = object_.code_from(at);
        if (code.size() < 2 || !is_short_jump(code[0])) {
            continue;
        }
        const std::uintptr_t target = at + 2 + static_cast<std::int8_t>(code[1]);
        if (!padded.contains(target) || target == range_.begin) {
            continue;
        }
        const auto neighbour = object_.function_at(at);
        const std::vector<Instruction> instructions =
            neighbour ? decode_all(object_, neighbour->range) : std::vector<Instruction>();
        if (instructions.empty()) {
            other_targets_.insert(target);
        } else if (std::ranges::count(instructions, target, &Instruction::target) != 0) {
            note_branch_from_outside(at, target);
        }
    }
}

void FunctionCode::note_branch_from_outside(std::uintptr_t source, std::uintptr_t target) {
    // No call arrives behind `endbr64`, so a jump to there is always the function's own.
    const bool is_new_call =
        target == range_.begin &&
        (object_.name_at(source) == object_.name_at(target) ||
         !recorder::is_part_of(object_.name_at(source), object_.name_at(target)));
    const auto part = !is_new_call && target < range_.begin + entry_window_bytes
                          ? object_.function_at(source)
                          : std::nullopt;
    const std::vector<Instruction> instructions =
        part ? decode_all(object_, part->range) : std::vector<Instruction>();
    const auto jump = std::ranges::upper_bound(instructions, source, {}, &Instruction::end);
    if (jump != instructions.end() && jump->is_jump() && jump->target == target) {
        instructions_.push_back(*jump);
        jump_targets_.insert(target);
        other_targets_.insert(jump->address);
    } else {
        other_targets_.insert(target);
        has_hidden_loop_ |= part && instructions.empty() && is_head(target);
    }
}

// Assembly code and Fortran's ENTRY give a function a second symbol in its middle.
void FunctionCode::find_other_entries() {
    other_targets_.insert(range_.begin);
    for (const SymbolTable::Symbol& symbol : object_.symbols_beginning_in(range_)) {
        other_targets_.insert(object_.bias() + symbol.begin);
    }
}

void FunctionCode::find_padding() {
    const std::uintptr_t aligned_end = range_.widened_to(alignment).end;
    std::uintptr_t at = range_.end;
    while (at < aligned_end && !jump_targets_.contains(at) && !other_targets_.contains(at) &&
           !object_.function_at(at)) {
        const std::optional<Instruction> next = decode(object_.code_from(at), at);
        if (!next || !next->is_filler) {
            break;
        }
        at = next->end();
    }
    padding_ = std::min(at, aligned_end) - range_.end;
}

bool FunctionCode::follows_only(std::size_t index) const {
    return follows_but_for_jumps(index) && !jump_targets_.contains(instructions_[index].address);
}

bool FunctionCode::follows_but_for_jumps(std::size_t index) const {
    if (index == 0 || index >= instructions_.size()) {
        return false;
    }
    // What follows a call is a return address, and may be a landing pad for exceptions.
    const Instruction& before = instructions_[index - 1];
    const Instruction& own = instructions_[index];
    // A jump may also skip a prefix, and so arrive inside an instruction.
    return before.goes_on() && before.kind != Kind::call && before.kind != Kind::unmovable &&
           before.end() == own.address && !has_between(other_targets_, before.address, own.end()) &&
           !has_between(jump_targets_, before.address, own.address) &&
           !has_between(jump_targets_, own.address, own.end());
}

std::pair<std::size_t, std::size_t> FunctionCode::basic_block_of(std::size_t index) const {
    const auto continues_block = [&](std::size_t at) {
        return follows_only(at) && instructions_[at - 1].kind != Kind::conditional_jump;
    };
    std::size_t first = index;
    std::size_t last = index;
    while (continues_block(first)) {
        --first;
    }
    while (continues_block(last + 1)) {
        ++last;
    }
    return {first, last};
}

std::size_t FunctionCode::padding_after(std::size_t index) const {
    const Instruction& instruction = instructions_[index];
    return instruction.end() == range_.end && !instruction.goes_on() ? padding_ : 0;
}

}  // namespace heapscope::native
