#include "heapscope/inspect/stacks/local_variables.h"

#include "heapscope/base/red_zone.h"
#include "heapscope/base/text.h"
#include "heapscope/inspect/stacks/frame_machine.h"

namespace heapscope::inspect {
namespace {

using dwarf::MaybeWord;
using Location = std::span<const dwarf::Operation>;

/// Such as `__for_range`, `._anon_1`, or those of Valgrind's macros. GCC also marks `this` and a
/// lambda's captures as artificial.
bool is_made_by_compiler(const dwarf::Variable& variable) {
    return variable.name.empty() || variable.name.find_first_of(".<") != std::string_view::npos ||
           (variable.is_artificial && variable.name.starts_with('_')) ||
           variable.name.starts_with("_zzq_");
}

/// A function's frame base holds only between its prologue and its epilogue. Outside, a base in a
/// register may still be the caller's.
MaybeWord frame_base_of(Location location, const FrameMachine& machine, AddressRange frame) {
    const std::optional<std::uint64_t> number = dwarf::register_of(location);
    const MaybeWord base =
        number ? machine.register_value(*number) : dwarf::Evaluator(machine).run(location);
    return base && frame.begin <= *base && *base <= frame.end ? base : std::nullopt;
}

/// Fills in where a piece is. False if that cannot be told, or if it is too small for a pointer.
bool locate(Location piece, std::uint64_t bytes, const FrameMachine& machine, AddressRange frame,
            LocalVariable& variable) {
    if (bytes < sizeof(std::uintptr_t)) {
        return false;
    }
    if (const std::optional<std::uint64_t> number = dwarf::register_of(piece)) {
        const MaybeWord value = machine.register_value(*number);
        variable.value = value.value_or(0);
        return value.has_value();
    }
    const std::uintptr_t address = dwarf::Evaluator(machine).run(piece).value_or(0);
    // Arguments lie just above the frame. What is passed by reference may be anywhere, but a block
    // or a global variable is no part of a stack.
    constexpr std::uintptr_t argument_bytes = 4096;
    const AddressRange near{frame.begin - red_zone_bytes,
                            frame.end + (address < frame.end ? 0 : argument_bytes)};
    variable.memory =
        AddressRange{address, address + static_cast<std::uintptr_t>(bytes)}.within(near);
    return near.contains(address) && !variable.memory.empty();
}

}  // namespace

class LocalVariables::Collector final : public dwarf::ScopeVisitor {
public:
    explicit Collector(LocalVariables& tables) : tables_(tables) {}

    void frame_base(Location location) override { base = add(tables_.operations_, location); }
    void inlined_call(unsigned depth) override { inlined_calls = depth; }

    void variable(const dwarf::Variable& variable) override {
        if (is_made_by_compiler(variable)) {
            return;
        }
        const std::string_view name = variable.name;
        found.push_back({
            .name = add<char>(tables_.texts_, name),
            .file = add<char>(tables_.texts_, variable.file),
            .line = variable.line,
            .depth = variable.depth,
            .function = recorder::StringId::empty,
            .is_parameter = variable.is_parameter,
            .is_last_resort = name == "this" || name == "self" || name.starts_with("__"),
            // Whatever its type, its first word is its own.
            .bytes = variable.bytes != 0 ? variable.bytes : sizeof(std::uintptr_t),
            .location = add(tables_.operations_, variable.location),
        });
    }

    Slice base;
    unsigned inlined_calls = 0;
    Vector<Variable> found;

private:
    template <typename Item>
    static Slice add(Vector<Item>& table, std::span<const Item> items) {
        const std::uint32_t first = table.count();
        table.append(items);
        return {first, table.count() - first};
    }

    LocalVariables& tables_;
};

LocalVariables::Code LocalVariables::read(std::uintptr_t address) {
    Collector collector(*this);
    scopes_.visit_at(address, collector);
    if (collector.found.empty()) {
        return {};
    }
    const std::span<const recorder::Location> places =
        frames_.locations(frames_[process_.frame_at(address)]);
    const bool has_inlined_names = places.size() == collector.inlined_calls + 1;
    const std::uint32_t first = variables_.count();
    for (const bool is_last_resort : {false, true}) {
        for (Variable variable : collector.found) {
            if (variable.is_last_resort != is_last_resort ||
                (variable.depth > 0 && !has_inlined_names)) {
                continue;
            }
            const recorder::Location& place = places[places.size() - 1 - variable.depth];
            // A scope also lists the variables that are yet to be declared. Their memory holds
            // what was there before, or is in use for another variable.
            const bool is_declared_later =
                has_inlined_names && !variable.is_parameter && place.line != 0 &&
                place.line < variable.line &&
                base_name(frames_.strings[place.file]) == base_name(text_of(variable.file));
            if (!is_declared_later) {
                variable.function = place.function;
                variables_.push_back(variable);
            }
        }
    }
    return {collector.base, {first, variables_.count() - first}};
}

void LocalVariables::for_each(const StackFrame& frame, ProgramImage& image,
                              VariableVisitor& visitor) {
    const Code* known = codes_.find(frame.code);
    const Code code = known != nullptr ? *known : codes_[frame.code] = read(frame.code);
    FrameMachine machine(frame.registers, image);
    if (!frame.range.empty()) {
        machine.frame_address = frame.range.end;
    }
    machine.frame_base = frame_base_of(operations_of(code.frame_base), machine, frame.range);
    for (const Variable& variable : variables_.slice(code.variables.first, code.variables.count)) {
        const auto visit_piece = [&](Location piece, std::uint64_t bytes) {
            LocalVariable found{text_of(variable.name), frames_.strings[variable.function],
                                text_of(variable.file), variable.line};
            found.is_parameter = variable.is_parameter;
            if (locate(piece, bytes, machine, frame.range, found)) {
                visitor.visit(found);
            }
        };
        dwarf::for_each_piece(operations_of(variable.location), variable.bytes, visit_piece);
    }
}

}  // namespace heapscope::inspect
