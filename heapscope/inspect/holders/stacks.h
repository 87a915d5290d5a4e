// What the scan for pointers needs to know of a thread's stack. The threads are at rest.
#pragma once

#include "heapscope/base/address_range.h"
#include "heapscope/inspect/threads.h"

namespace heapscope::inspect {

struct StackFrame {
    /// The last byte of the call that it is in, or else the instruction that it was stopped at.
    std::uintptr_t code = 0;
    /// From its stack pointer to its caller's.
    AddressRange range;
    /// The registers as they will be when the function resumes. The caller-saved ones are not
    /// known.
    Registers registers;
    /// The thread began here, so no frame is missing.
    bool is_entry = false;
};

/// A local variable or a parameter, or a piece of one. The texts last for the visit.
struct LocalVariable {
    std::string_view name;
    /// The function that declares it, which may be an inlined one, and where.
    std::string_view function;
    std::string_view file;
    std::uint32_t line = 0;
    /// If this is empty, the variable is in a register and has `value`.
    AddressRange memory;
    std::uintptr_t value = 0;
    bool is_parameter = false;
};

class VariableVisitor {
public:
    virtual void visit(const LocalVariable& variable) = 0;

protected:
    ~VariableVisitor() = default;
};

class Stacks {
public:
    /// Returns the frames, innermost first, as far as they can be unwound reliably. For the
    /// inspecting thread it skips the profiler's frames.
    virtual Vector<StackFrame> unwind(const RestingThread& thread) = 0;
    /// Visits the variables that are in scope, from the outermost scope inwards.
    virtual void for_each_variable(const StackFrame& frame, VariableVisitor& visitor) = 0;

protected:
    ~Stacks() = default;
};

}  // namespace heapscope::inspect
