#pragma once

#include "heapscope/native/symbol_reader.h"
#include "heapscope/native/symbols/debug_info.h"
#include "heapscope/native/symbols/symbol_table.h"

namespace heapscope::native {

/// An executable or a library on disk. Addresses are those in the file.
class ObjectFile {
public:
    /// The files must stay open, and their symbols must last.
    ObjectFile(const ElfFiles& files, const SymbolTable& symbols, const std::string& path);

    /// At least one; the innermost inlined function first.
    std::vector<SourcePlace> places_at(std::uintptr_t address);
    std::string rust_name_at(std::uintptr_t address) const {
        return symbols_.rust_name_at(address);
    }
    void visit_scopes(std::uintptr_t address, dwarf::ScopeVisitor& visitor) {
        if (debug_info_) {
            debug_info_->visit_scopes(address, visitor);
        }
    }
    StepRule step_at(std::uintptr_t address) const;
    std::vector<DebugProblem> take_problems() {
        return debug_info_ ? debug_info_->take_problems() : std::vector<DebugProblem>();
    }

private:
    struct CloseFrames {
        void operator()(Dwarf_CFI* frames) const { dwarf_cfi_end(frames); }
    };

    const SymbolTable& symbols_;
    std::unique_ptr<Dwarf_CFI, CloseFrames> frames_;
    std::optional<DebugInfo> debug_info_;
};

}  // namespace heapscope::native
