#pragma once

#include "heapscope/inspect/objects/loaded_objects.h"

namespace heapscope::inspect {

/// The variables and virtual tables in an object's symbol tables, and in its debug file's.
class DataSymbols {
public:
    struct Symbol {
        /// For a thread-local variable, it counts from the start of a thread's block.
        AddressRange range;
        std::uint32_t name_start = 0;
        std::uint32_t name_length = 0;
        bool is_demangled = false;
    };

    struct Found {
        /// The symbol's range, or else the gap around the address.
        AddressRange range;
        Symbol* symbol = nullptr;
    };

    explicit DataSymbols(const LoadedObject& object);

    Found static_at(std::uintptr_t address) { return find(static_, address); }
    Found thread_local_at(std::uintptr_t offset) { return find(thread_local_, offset); }

    /// It lasts until the next `set_name`.
    std::string_view name_of(const Symbol& symbol) const {
        return {names_.data() + symbol.name_start, symbol.name_length};
    }
    void set_name(Symbol& symbol, std::string_view name);

private:
    static Found find(Vector<Symbol>& symbols, std::uintptr_t address);
    void add(const LoadedObject& object, const ElfImage& file,
             const Vector<elf::Section>& sections);
    void drop_aliases(Vector<Symbol>& symbols) const;

    /// Each is sorted, and has no overlaps.
    Vector<Symbol> static_;
    Vector<Symbol> thread_local_;
    Vector<char> names_;
};

/// Returns the address of each of these variables, or 0 for one that the object lacks. It is meant
/// for glibc, whose exported variables it finds even when the file is gone.
Vector<std::uintptr_t> find_variables(const LoadedObject& object,
                                      std::initializer_list<std::string_view> names);

}  // namespace heapscope::inspect
