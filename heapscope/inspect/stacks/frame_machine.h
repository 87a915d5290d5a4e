#pragma once

#include "heapscope/inspect/stacks/program_image.h"
#include "heapscope/inspect/threads.h"

namespace heapscope::inspect {

/// A frame's registers and the program's memory, for DWARF expressions.
class FrameMachine final : public dwarf::Machine {
public:
    FrameMachine(const Registers& registers, ProgramImage& image)
        : registers_(registers), image_(image) {}

    dwarf::MaybeWord register_value(std::uint64_t number) const override {
#if defined(__x86_64__)
        // The rules of the linker's stubs depend on it.
        constexpr unsigned instruction_pointer = 16;
        if (number == instruction_pointer) {
            return registers_.instruction;
        }
#endif
        return number < Registers::most && registers_.has(static_cast<unsigned>(number))
                   ? dwarf::MaybeWord(registers_.values[static_cast<unsigned>(number)])
                   : std::nullopt;
    }

    dwarf::MaybeWord word_at(std::uintptr_t address) const override {
        return image_.word_at(address);
    }

private:
    const Registers& registers_;
    ProgramImage& image_;
};

}  // namespace heapscope::inspect
