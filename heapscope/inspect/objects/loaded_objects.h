// The program's executable and libraries, as the kernel lists them. The loader's list may be
// half-way through a change, and its lock may be held for ever.
#pragma once

#include "heapscope/base/stable_vector.h"
#include "heapscope/inspect/maps_line.h"
#include "heapscope/inspect/objects/elf_image.h"

namespace heapscope::inspect {

struct LoadedObject {
    std::string_view path;
    /// Where the file that was loaded can be read. Empty if it is gone, or has changed since.
    std::string_view file;
    /// Whole pages. The ELF header is in the first.
    AddressRange extent;
    /// What the loader has added to the addresses in the file.
    std::uintptr_t bias = 0;
    std::span<const elf::Segment> segments;
    /// Its file was overwritten in place, so even its memory may show another file's headers.
    bool is_overwritten = false;

    AddressRange range_of(const elf::Segment& segment) const {
        return {bias + segment.p_vaddr, bias + segment.p_vaddr + segment.p_memsz};
    }
    /// The first of this type, or null.
    const elf::Segment* find_segment(std::uint32_t type) const;
    /// The loadable segment that contains this address, or null.
    const elf::Segment* segment_at(std::uintptr_t address) const;
    /// From the dynamic section in memory, where glibc has added the bias to addresses.
    std::optional<std::uintptr_t> dynamic_value(int tag) const;
    /// Opens the file, or the object's memory if the file is gone.
    ElfImage open() const { return file.empty() ? ElfImage(extent.begin) : ElfImage(file); }
    /// The offset in the image of the byte at this address, or an offset past its end if it has no
    /// such byte.
    std::uint64_t offset_in(const ElfImage& image, std::uintptr_t address) const;
};

inline bool is_writable(const elf::Segment& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0;
}

class LoadedObjects {
public:
    /// Replaces the list. `executable` is a link to the program's file that still works once that
    /// has been deleted. The objects' paths point into the texts of both arguments.
    void read(std::span<const MapsLine> mappings, std::string_view executable);

    /// Lowest first.
    std::span<const LoadedObject> all() const { return objects_; }
    /// Null if the address is in none.
    const LoadedObject* find(std::uintptr_t address) const;

private:
    /// Adds the object whose ELF header is in the first of these mappings, if there is one.
    void add_object(std::span<const MapsLine> mappings, std::string_view executable);
    void add_overwritten_object(LoadedObject object, std::span<const MapsLine> mappings);
    std::span<const elf::Segment> keep(std::span<const elf::Segment> segments) {
        return segments_.slice(segments_.append(segments), segments.size());
    }

    bool has_glibc_ = false;
    Vector<LoadedObject> objects_;
    StableVector<elf::Segment> segments_;
};

}  // namespace heapscope::inspect
