// Implements `Objects` for both hosts. An object's symbols are read only when they are needed.
//
//     object_reader -> thread_data -> data_symbols -> loaded_objects -> elf_image
#pragma once

#include "heapscope/inspect/objects/data_symbols.h"
#include "heapscope/inspect/objects/thread_data.h"

namespace heapscope::inspect {

class ObjectReader : public Objects {
public:
    /// `executable` is a link to the program's file that still works once that has been deleted.
    explicit ObjectReader(TextBuffer executable) : executable_(std::move(executable)) {}

    void begin_scan(std::span<const MapsLine> mappings) override;
    Vector<DataArea> static_data() override;
    Vector<DataArea> thread_data(const RestingThread& thread) override;
    DataSymbol variable_at(const DataArea& area, std::uintptr_t address) override;
    TextBuffer class_of(std::uintptr_t word) override;

protected:
    ~ObjectReader() { free_symbols(); }

    /// Demangles a C++ or Rust symbol, and drops Rust's hash. Any other symbol stays as it is.
    virtual TextBuffer demangle(const char* symbol) = 0;

private:
    void free_symbols();
    DataSymbols& symbols_of(const LoadedObject& object);
    std::string_view readable_name(DataSymbols& symbols, DataSymbols::Symbol& symbol);
    /// Empty unless the address is in a variable or a virtual table.
    std::string_view name_at(std::uintptr_t address);
    /// Reads a word of constant data. Returns nothing if the program can write the word.
    std::optional<std::uintptr_t> constant_at(std::uintptr_t address);
    bool is_code(std::uintptr_t address);
    const ElfImage& file_of(const LoadedObject& object);
    TextBuffer class_of_type_info(std::uintptr_t type_info);

    TextBuffer executable_;
    bool has_read_thread_data_ = false;
    LoadedObjects objects_;
    ThreadData thread_data_;
    /// One entry for each object, which is null until its symbols are needed.
    Vector<DataSymbols*> symbols_;
    /// Only one stays open, since the profiler has few descriptors.
    const LoadedObject* open_object_ = nullptr;
    ElfImage open_file_;
};

}  // namespace heapscope::inspect
