#pragma once

#include <map>
#include <optional>

#include "heapscope/native/symbols/loaded_code.h"
#include "heapscope/native/triggers/instruction.h"

namespace heapscope::native {

/// The machine code of a loaded object, by its addresses in the process. It is read from the file,
/// since a search of the program's own pages would add them all to its resident size.
class ObjectCode {
public:
    struct Function {
        AddressRange range;
        /// Null in stripped code.
        const char* symbol = nullptr;
    };

    /// Where jumps and calls go, and where each comes from.
    using Branches = std::multimap<std::uintptr_t, std::uintptr_t>;

    ObjectCode(const dl_phdr_info& layout, LoadedCode& code);

    std::uintptr_t bias() const { return bias_; }
    const ElfFiles& files() const { return files_; }
    /// Why none of it can be patched; empty if it can.
    std::string_view obstacle() const;

    /// From `address` to the end of its segment. Empty if there is no code.
    std::string_view code_from(std::uintptr_t address) const;
    /// By the symbols, or else by the call frame information.
    std::optional<Function> function_at(std::uintptr_t address);
    /// The symbols keep the addresses that they have in the file.
    std::span<const SymbolTable::Symbol> symbols_beginning_in(AddressRange range);
    /// Demangled; empty in stripped code.
    std::string name_at(std::uintptr_t address) { return symbols().function_at(address - bias_); }
    std::string rust_name_at(std::uintptr_t address) {
        return symbols().rust_name_at(address - bias_);
    }
    /// The name of the function that a branch leads to, also through the procedure linkage table.
    /// Empty if it is unknown, or the instruction is no branch.
    std::string callee_of(const Instruction& branch);

    /// Everything in the object that looks like a branch with a 32-bit distance into one of the
    /// ranges, which ascend. It goes by the bytes alone, so it may find too many, but misses none.
    Branches long_branches_into(const std::vector<AddressRange>& ranges) const;

private:
    const SymbolTable& symbols();
    /// From `address` to the end of a segment that has all of `flags`.
    std::string_view bytes_from(std::uintptr_t address, unsigned flags) const;
    std::optional<AddressRange> frame_range_at(std::uintptr_t address) const;

    LoadedCode& code_;
    std::uintptr_t bias_;
    std::span<const ElfW(Phdr)> segments_;
    ElfFiles files_;
    std::string_view image_;
    /// These are read when they are first needed.
    const SymbolTable* symbols_ = nullptr;
    std::map<std::uintptr_t, const char*> imports_;
};

}  // namespace heapscope::native
