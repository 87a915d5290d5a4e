#pragma once

#include "heapscope/dwarf/cursor.h"
#include "heapscope/dwarf/expression.h"
#include "heapscope/inspect/maps_line.h"
#include "heapscope/inspect/objects/elf_image.h"

namespace heapscope::inspect {

/// The program's memory, while its threads are at rest. No read can fault. Unlike `LoadedObjects`,
/// it also covers the kernel's and the profiler's code, since a thread can be stopped there.
class ProgramImage {
public:
    /// All of memory as a section, in which a position is an address.
    struct Section {
        ProgramImage* image = nullptr;
        std::uint64_t size = UINTPTR_MAX - 1;

        std::size_t read_some(std::uint64_t position, std::span<std::uint8_t> into) const {
            return image->read_some(static_cast<std::uintptr_t>(position), into, Source::file);
        }
    };
    using Cursor = dwarf::Cursor<Section>;

    ProgramImage();

    /// Null unless the address is in code.
    const MapsLine* code_at(std::uintptr_t address) const;
    /// Where the start of the same file is mapped, or 0.
    std::uintptr_t header_of(const MapsLine& mapping) const;
    /// Reads code and unwind tables from their file where possible, since reading them in memory
    /// would make them resident.
    Cursor cursor_at(std::uintptr_t address) { return {{this}, address}; }
    dwarf::MaybeWord word_at(std::uintptr_t address);

private:
    enum class Source : std::uint8_t { memory, file };

    struct Chunk {
        std::uintptr_t address = UINTPTR_MAX;
        std::array<std::uint8_t, 1024> bytes{};
    };

    std::size_t read_some(std::uintptr_t address, std::span<std::uint8_t> into, Source source);
    bool read_from_file(std::uintptr_t address, std::span<std::uint8_t> into);

    TextBuffer maps_;
    Vector<MapsLine> mappings_ = read_maps(maps_);
    Vector<Chunk> cache_;
    /// One file is open at a time, as the host has few descriptors.
    ElfImage file_;
    std::uintptr_t header_of_file_ = 0;
};

}  // namespace heapscope::inspect
