// DWARF expressions, which say where a variable or a saved register is. Sections 2.5, 2.6 and 7.7.1
// of the DWARF 5 standard define them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace heapscope::dwarf {

// clang-format off
enum class Op : std::uint8_t {
    addr = 0x03, deref = 0x06, const1u = 0x08, const8s = 0x0f, constu, consts, dup,
    pick = 0x15, bit_and = 0x1a, minus = 0x1c, plus = 0x22, plus_uconst, shl,
    bra = 0x28, ge = 0x2a, skip = 0x2f,
    lit0, lit31 = 0x4f, reg0, reg31 = 0x6f, breg0, breg31 = 0x8f,
    regx, fbreg, bregx, piece, deref_size,
    call_frame_cfa = 0x9c, bit_piece, implicit_value, stack_value, implicit_pointer, addrx, constx,
    entry_value,
    gnu_uninit = 0xf0, gnu_implicit_pointer = 0xf2, gnu_entry_value, gnu_parameter_ref = 0xfa,
};
// clang-format on

struct Operation {
    Op code{};
    std::uint64_t first = 0;
    std::uint64_t second = 0;

    /// If the code is between `lowest` and `highest`, returns its distance from `lowest`.
    std::optional<unsigned> among(Op lowest, Op highest) const {
        return lowest <= code && code <= highest
                   ? std::optional(static_cast<unsigned>(code) - static_cast<unsigned>(lowest))
                   : std::nullopt;
    }
};

class Expression {
public:
    /// An expression that is too long gets an invalid last operation, so that it cannot be
    /// evaluated.
    void add(Operation operation) {
        if (count_ < operations_.size()) {
            operations_[count_++] = operation;
        } else {
            operations_.back() = {};
        }
    }

    std::span<const Operation> operations() const { return {operations_.data(), count_}; }

private:
    std::array<Operation, 48> operations_;
    std::size_t count_ = 0;
};

/// False if the operation jumps, or if the length of its operands is not known.
template <typename Cursor>
bool read_operands(Cursor& cursor, unsigned offset_bytes, Operation& operation) {
    const auto signed_number = [&] { return static_cast<std::uint64_t>(cursor.sleb128()); };
    if (const auto kind = operation.among(Op::const1u, Op::const8s)) {
        const unsigned bytes = 1U << (*kind / 2);
        const std::uint64_t sign = std::uint64_t{*kind % 2} << (8 * bytes - 1);
        operation.first = (cursor.fixed(bytes) ^ sign) - sign;
        return true;
    }
    switch (operation.among(Op::breg0, Op::breg31) ? Op::breg0 : operation.code) {
        case Op::addr:
            cursor.skip(sizeof(std::uintptr_t));
            return true;
        case Op::pick:
        case Op::deref_size:
            operation.first = cursor.byte();
            return true;
        case Op::constu:
        case Op::plus_uconst:
        case Op::regx:
        case Op::piece:
        case Op::addrx:
        case Op::constx:
            operation.first = cursor.uleb128();
            return true;
        case Op::consts:
        case Op::breg0:
        case Op::fbreg:
            operation.first = signed_number();
            return true;
        case Op::bregx:
        case Op::bit_piece:
            operation.first = cursor.uleb128();
            operation.second = signed_number();
            return true;
        case Op::implicit_value:
        case Op::entry_value:
        case Op::gnu_entry_value:
            cursor.skip(cursor.uleb128());
            return true;
        case Op::implicit_pointer:
        case Op::gnu_implicit_pointer:
            cursor.skip(offset_bytes);
            cursor.sleb128();
            return true;
        case Op::gnu_parameter_ref:
            cursor.skip(4);
            return true;
        case Op::deref:
        case Op::call_frame_cfa:
        case Op::stack_value:
        case Op::gnu_uninit:
            return true;
        case Op::bra:
        case Op::skip:
            return false;
        default:
            return operation.among(Op::dup, Op::reg31).has_value();
    }
}

/// Reading stops at the first operation that cannot be decoded. The pieces before that one remain
/// usable.
template <typename Cursor>
Expression read_expression(Cursor& cursor, std::uint64_t end, unsigned offset_bytes) {
    Expression expression;
    for (bool goes_on = true; goes_on && cursor.position() < end;) {
        Operation operation{Op{cursor.byte()}};
        goes_on = read_operands(cursor, offset_bytes, operation) && !cursor.failed();
        expression.add(goes_on ? operation : Operation{});
    }
    return expression;
}

using MaybeWord = std::optional<std::uintptr_t>;

/// The registers and the memory that an expression refers to.
class Machine {
public:
    virtual MaybeWord register_value(std::uint64_t number) const = 0;
    virtual MaybeWord word_at(std::uintptr_t address) const = 0;

    MaybeWord frame_base;
    /// The canonical frame address, which is the caller's stack pointer.
    MaybeWord frame_address;

protected:
    ~Machine() = default;
};

/// The stack machine, with the operations that compilers use for addresses.
class Evaluator {
public:
    explicit Evaluator(const Machine& machine) : machine_(machine) {}

    /// Returns nothing if an operation is unknown, or needs a value that the machine does not have.
    MaybeWord run(std::span<const Operation> operations, MaybeWord first_operand = {}) {
        depth_ = 0;
        push(first_operand);
        for (const Operation& operation : operations) {
            if (!push(result_of(operation))) {
                return std::nullopt;
            }
        }
        return pop();
    }

private:
    static MaybeWord sum(MaybeWord base, std::uint64_t offset) {
        return base ? MaybeWord(*base + offset) : std::nullopt;
    }

    bool push(MaybeWord value) {
        if (!value || depth_ == stack_.size()) {
            return false;
        }
        stack_[depth_++] = *value;
        return true;
    }

    MaybeWord pop() { return depth_ > 0 ? MaybeWord(stack_[--depth_]) : std::nullopt; }

    MaybeWord result_of(const Operation& operation) {
        if (const auto number = operation.among(Op::lit0, Op::lit31)) {
            return *number;
        }
        if (operation.among(Op::const1u, Op::consts)) {
            return operation.first;
        }
        if (const auto number = operation.among(Op::breg0, Op::breg31)) {
            return sum(machine_.register_value(*number), operation.first);
        }
        switch (operation.code) {
            case Op::bregx:
                return sum(machine_.register_value(operation.first), operation.second);
            case Op::fbreg:
                return sum(machine_.frame_base, operation.first);
            case Op::call_frame_cfa:
                return machine_.frame_address;
            case Op::plus_uconst:
                return sum(pop(), operation.first);
            case Op::deref: {
                const MaybeWord address = pop();
                return address ? machine_.word_at(*address) : std::nullopt;
            }
            default:
                return result_of_two(operation.code);
        }
    }

    MaybeWord result_of_two(Op code) {
        const MaybeWord right = pop();
        const MaybeWord left = pop();
        if (!left || !right) {
            return std::nullopt;
        }
        switch (code) {
            case Op::plus:
                return *left + *right;
            case Op::minus:
                return *left - *right;
            case Op::bit_and:
                return *left & *right;
            case Op::shl:
                return *right < 8 * sizeof *left ? *left << *right : 0;
            case Op::ge:
                return static_cast<std::intptr_t>(*left) >= static_cast<std::intptr_t>(*right) ? 1
                                                                                               : 0;
            default:
                return std::nullopt;
        }
    }

    const Machine& machine_;
    std::array<std::uintptr_t, 8> stack_{};
    std::size_t depth_ = 0;
};

/// The register that a location without pieces names, or whose unchanged value it gives.
inline std::optional<std::uint64_t> register_of(std::span<const Operation> location) {
    if (location.size() == 1) {
        return location[0].code == Op::regx
                   ? std::optional(location[0].first)
                   : std::optional<std::uint64_t>(location[0].among(Op::reg0, Op::reg31));
    }
    if (location.size() == 2 && location[0].first == 0 && location[1].code == Op::stack_value) {
        return location[0].among(Op::breg0, Op::breg31);
    }
    return std::nullopt;
}

/// Calls `visit(location, bytes)` for each piece, or for the whole if there are none.
template <typename Visit>
void for_each_piece(std::span<const Operation> location, std::uint64_t whole_bytes, Visit visit) {
    std::size_t first = 0;
    for (std::size_t at = 0; at < location.size(); ++at) {
        if (location[at].code == Op::piece) {
            visit(location.subspan(first, at - first), location[at].first);
        }
        if (location[at].code == Op::piece || location[at].code == Op::bit_piece) {
            first = at + 1;
        }
    }
    if (first == 0) {
        visit(location, whole_bytes);
    }
}

}  // namespace heapscope::dwarf
