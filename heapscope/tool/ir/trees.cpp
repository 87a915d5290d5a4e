#include "heapscope/tool/ir/trees.h"

#include <utility>

#include "heapscope/tool/ir/block_builder.h"
#include "heapscope/tool/ir/known_registers.h"
#include "heapscope/tool/ir/operands.h"

namespace heapscope::tool {
namespace {

/// What a value depends on, or what a statement changes, as a bit mask of `GuestWords`. The last
/// bit also stands for all later registers. The first word is the core's own, so its bit is free to
/// stand for memory.
using State = std::uint64_t;
constexpr State all_memory = 1;
constexpr State later_registers = State{1} << (GuestWords::word_count - 1);

State registers_at(Int offset, IRType type) {
    const State words = GuestWords::overlapping(offset, type);
    return words != 0 ? words : later_registers;
}

/// Joins two widenings into one, for which VEX selects a single instruction.
IRExpr* with_widenings_joined(IRExpr* value) {
    if (value->tag != Iex_Unop || value->Iex.Unop.op != Iop_32Uto64 ||
        value->Iex.Unop.arg->tag != Iex_Unop) {
        return value;
    }
    const auto [operation, operand] = value->Iex.Unop.arg->Iex.Unop;
    if (operation != Iop_8Uto32 && operation != Iop_16Uto32) {
        return value;
    }
    return IRExpr_Unop(operation == Iop_8Uto32 ? Iop_8Uto64 : Iop_16Uto64, operand);
}

class TreeBuilder {
public:
    TreeBuilder(IRSB& block, Int stack_pointer_offset)
        : block_(block),
          stack_pointer_(registers_at(stack_pointer_offset, Ity_I64)),
          temporaries_(new_array<Temporary>(block.tyenv->types_used)),
          readers_(new_array<IRTemp>(block.tyenv->types_used)) {}

    /// False for an unusual block.
    bool count_uses() {
        const auto count = [&](const IRExpr* atom) {
            if (atom->tag == Iex_RdTmp) {
                ++temporaries_[atom->Iex.RdTmp.tmp].uses;
            }
        };
        count(block_.next);
        return std::ranges::all_of(statements(block_), [&](IRStmt* statement) {
            return visit_operands(*statement, count);
        });
    }

    /// Statements are only dropped or put off, so the block is rewritten in place.
    Addr build() {
        for (IRStmt* statement : statements(block_)) {
            add(statement);
        }
        State unused = 0;
        substitute(block_.next, unused);
        block_.stmts_used = count_;
        return highest_address_;
    }

private:
    struct Temporary {
        /// The assignment, while it waits for the one use.
        IRStmt* waiting;
        State reads;
        UInt uses;
    };

    void substitute(IRExpr*& operand, State& reads) {
        if (operand->tag != Iex_RdTmp) {
            return;
        }
        Temporary& temporary = temporaries_[operand->Iex.RdTmp.tmp];
        if (temporary.waiting != nullptr) {
            operand = std::exchange(temporary.waiting, nullptr)->Ist.WrTmp.data;
            reads |= temporary.reads;
        }
    }

    void add(IRStmt* statement) {
        State reads = 0;
        visit_operands(*statement, [&](IRExpr*& operand) { substitute(operand, reads); });
        const auto& parts = statement->Ist;
        switch (statement->tag) {
            case Ist_NoOp:
                return;
            case Ist_WrTmp:
                return assign(statement, reads);
            case Ist_IMark:
                highest_address_ =
                    std::max(highest_address_, parts.IMark.addr + parts.IMark.len - 1);
                break;
            case Ist_Put: {
                const State written =
                    registers_at(parts.Put.offset, typeOfIRExpr(block_.tyenv, parts.Put.data));
                // A load that faults must see the stack pointer of its own instruction.
                emit_readers_of((written & stack_pointer_) != 0 ? written | all_memory : written);
                break;
            }
            default:
                emit_readers_of(all_memory);
        }
        block_.stmts[count_++] = statement;
    }

    void assign(IRStmt* statement, State reads) {
        auto& [name, value] = statement->Ist.WrTmp;
        value = with_widenings_joined(value);
        Temporary& temporary = temporaries_[name];
        if (temporary.uses != 1) {
            block_.stmts[count_++] = statement;
            return;
        }
        if (value->tag == Iex_Get) {
            reads |= registers_at(value->Iex.Get.offset, value->Iex.Get.ty);
        }
        temporary.reads = value->tag == Iex_Load ? reads | all_memory : reads;
        temporary.waiting = statement;
        if (temporary.reads != 0) {
            readers_[reader_count_++] = name;
            waiting_reads_ |= temporary.reads;
        }
    }

    /// Emits the postponed assignments whose values this change would alter.
    void emit_readers_of(State changed) {
        if ((waiting_reads_ & changed) == 0) {
            return;
        }
        waiting_reads_ = 0;
        for (const IRTemp name : std::span(readers_, std::exchange(reader_count_, 0))) {
            Temporary& temporary = temporaries_[name];
            if (temporary.waiting == nullptr) {
                continue;
            }
            if ((temporary.reads & changed) != 0) {
                block_.stmts[count_++] = std::exchange(temporary.waiting, nullptr);
            } else {
                readers_[reader_count_++] = name;
                waiting_reads_ |= temporary.reads;
            }
        }
    }

    IRSB& block_;
    State stack_pointer_;
    Temporary* temporaries_;
    /// The values that read something and may still be waiting, and all that they read.
    IRTemp* readers_;
    std::size_t reader_count_ = 0;
    State waiting_reads_ = 0;
    Int count_ = 0;
    Addr highest_address_ = 0;
};

}  // namespace

std::optional<Addr> build_trees(IRSB& block, Int stack_pointer_offset) {
    TreeBuilder builder(block, stack_pointer_offset);
    return builder.count_uses() ? std::optional(builder.build()) : std::nullopt;
}

}  // namespace heapscope::tool
