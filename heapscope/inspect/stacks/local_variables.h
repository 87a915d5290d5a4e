#pragma once

#include "heapscope/dwarf/variables.h"
#include "heapscope/inspect/holders/stacks.h"
#include "heapscope/inspect/process.h"
#include "heapscope/inspect/stacks/program_image.h"

namespace heapscope::inspect {

/// A host's debug information.
class Scopes {
public:
    /// Visits nothing if the code has none.
    virtual void visit_at(std::uintptr_t code, dwarf::ScopeVisitor& visitor) = 0;

protected:
    ~Scopes() = default;
};

/// Chooses the variables that are worth naming, and finds them in a frame. The debug information
/// is read once for each address.
class LocalVariables {
public:
    LocalVariables(Scopes& scopes, const Process& process, const recorder::Frames& frames)
        : scopes_(scopes), process_(process), frames_(frames) {}

    void for_each(const StackFrame& frame, ProgramImage& image, VariableVisitor& visitor);

private:
    class Collector;

    struct Slice {
        std::uint32_t first = 0;
        std::uint32_t count = 0;
    };
    struct Variable {
        /// In `texts_`.
        Slice name;
        Slice file;
        std::uint32_t line;
        unsigned depth;
        recorder::StringId function;
        bool is_parameter;
        /// Its name says little, so that any other name for the same word is better.
        bool is_last_resort;
        std::uint64_t bytes;
        /// In `operations_`.
        Slice location;
    };
    struct Code {
        Slice frame_base;
        Slice variables;
    };

    Code read(std::uintptr_t address);
    std::string_view text_of(Slice text) const { return {texts_.data() + text.first, text.count}; }
    std::span<const dwarf::Operation> operations_of(Slice location) const {
        return operations_.slice(location.first, location.count);
    }

    Scopes& scopes_;
    const Process& process_;
    const recorder::Frames& frames_;
    WordMap<Code> codes_;
    Vector<Variable> variables_;
    Vector<dwarf::Operation> operations_;
    Vector<char> texts_;
};

}  // namespace heapscope::inspect
