#pragma once

#include <set>

#include "heapscope/native/triggers/instruction.h"
#include "heapscope/native/triggers/object_code.h"

namespace heapscope::native {

/// The instructions of `range`; none unless all of it can be decoded.
std::vector<Instruction> decode_all(const ObjectCode& object, AddressRange range);

/// A function's instructions, and all the ways that lead to them.
class FunctionCode {
public:
    /// The padding after a function is assumed to end at the next multiple of this.
    static constexpr std::uintptr_t alignment = 16;

    /// `long_branches` must cover the range and its padding.
    FunctionCode(ObjectCode& object, AddressRange range, const ObjectCode::Branches& long_branches);

    /// The function's own instructions in order. They are followed by any jumps from elsewhere,
    /// such as its cold part, to its first few instructions. It is empty if the function cannot be
    /// decoded.
    const std::vector<Instruction>& instructions() const { return instructions_; }

    /// The index of the first instruction, or of the second if the first is `endbr64`.
    std::size_t head() const { return head_; }
    /// Whether this jump goes round a loop that begins at the head.
    bool loops_to_head(const Instruction& instruction) const;
    /// Whether such a loop has a jump that cannot be changed, such as one through a table.
    bool has_hidden_loop() const { return has_hidden_loop_; }

    /// Whether the instruction is reached only from the one before it.
    bool follows_only(std::size_t index) const;
    /// The same, apart from jumps among `instructions`, which can be sent elsewhere.
    bool follows_but_for_jumps(std::size_t index) const;
    /// The first and the last index of the run of instructions round `index` that has no branch
    /// into or out of its middle. Each of them runs exactly as often as the others.
    std::pair<std::size_t, std::size_t> basic_block_of(std::size_t index) const;
    /// How many bytes after the instruction never run and belong to no function.
    std::size_t padding_after(std::size_t index) const;

private:
    bool is_head(std::uintptr_t address) const;
    void find_jump_tables();
    template <typename Entry>
    void read_jump_table(std::uintptr_t table, std::uintptr_t base);
    void find_short_jumps_from(AddressRange neighbourhood);
    void note_branch_from_outside(std::uintptr_t source, std::uintptr_t target);
    void find_other_entries();
    void find_padding();

    ObjectCode& object_;
    AddressRange range_;
    std::vector<Instruction> instructions_;
    std::size_t head_ = 0;
    /// Where control may arrive: by jumps among `instructions_`, and in any other way.
    std::set<std::uintptr_t> jump_targets_;
    std::set<std::uintptr_t> other_targets_;
    std::set<std::uintptr_t> tables_;
    bool has_hidden_loop_ = false;
    std::size_t padding_ = 0;
};

}  // namespace heapscope::native
