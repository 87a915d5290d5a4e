#include "heapscope/inspect/stacks/program_image.h"

#include "heapscope/inspect/read_memory.h"

namespace heapscope::inspect {

ProgramImage::ProgramImage() {
    constexpr std::size_t cached_chunks = 61;
    cache_.grow_to(cached_chunks);
}

const MapsLine* ProgramImage::code_at(std::uintptr_t address) const {
    const MapsLine* mapping = item_at(mappings_, address);
    return mapping != nullptr && mapping->has('x') ? mapping : nullptr;
}

std::uintptr_t ProgramImage::header_of(const MapsLine& mapping) const {
    for (const MapsLine* end = &mapping + 1; end != mappings_.begin() && !mapping.name.empty();
         --end) {
        if (end[-1].file_offset == 0 && end[-1].name == mapping.name && end[-1].has('r')) {
            return end[-1].range.begin;
        }
    }
    return 0;
}

bool ProgramImage::read_from_file(std::uintptr_t address, std::span<std::uint8_t> into) {
    const MapsLine* mapping = item_at(mappings_, address);
    if (mapping == nullptr || mapping->has('w') || !mapping->has('p') ||
        !mapping->name.starts_with('/')) {
        return false;
    }
    if (const std::uintptr_t header = header_of(*mapping);
        std::exchange(header_of_file_, header) != header) {
        file_ = ElfImage(mapping->name);
        if (!has_same_start(file_, ElfImage(header))) {
            file_ = ElfImage();
        }
    }
    return file_.read(mapping->file_offset + (address - mapping->range.begin), into) == into.size();
}

std::size_t ProgramImage::read_some(std::uintptr_t address, std::span<std::uint8_t> into,
                                    Source source) {
    constexpr std::size_t chunk_bytes = sizeof Chunk::bytes;
    const std::size_t offset = address % chunk_bytes;
    Chunk& chunk = cache_[address / chunk_bytes % cache_.size()];
    if (const std::uintptr_t start = address - offset; chunk.address != start) {
        if ((source != Source::file || !read_from_file(start, chunk.bytes)) &&
            read_memory(start, chunk.bytes) != chunk_bytes) {
            chunk.address = UINTPTR_MAX;
            return 0;
        }
        chunk.address = start;
    }
    const std::size_t count = std::min(into.size(), chunk_bytes - offset);
    std::copy_n(&chunk.bytes[offset], count, into.begin());
    return count;
}

dwarf::MaybeWord ProgramImage::word_at(std::uintptr_t address) {
    std::uintptr_t word = 0;
    const std::span bytes(reinterpret_cast<std::uint8_t*>(&word), sizeof word);
    return read_some(address, bytes, Source::memory) == sizeof word ? dwarf::MaybeWord(word)
                                                                    : std::nullopt;
}

}  // namespace heapscope::inspect
