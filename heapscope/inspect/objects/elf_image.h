// Reads ELF by copying, so that a file which is damaged, or shrinks meanwhile, cannot cause a
// fault.
#pragma once

#include <elf.h>

#include "heapscope/recorder/host.h"

namespace heapscope::inspect {

namespace elf {

template <typename Wide, typename Narrow>
using Native = std::conditional_t<sizeof(std::uintptr_t) == 8, Wide, Narrow>;

using Header = Native<Elf64_Ehdr, Elf32_Ehdr>;
using Segment = Native<Elf64_Phdr, Elf32_Phdr>;
using Section = Native<Elf64_Shdr, Elf32_Shdr>;
using Symbol = Native<Elf64_Sym, Elf32_Sym>;
using DynamicEntry = Native<Elf64_Dyn, Elf32_Dyn>;

}  // namespace elf

/// The bytes of an object, in its file or in the program's memory. What cannot be read is empty.
class ElfImage {
public:
    ElfImage() = default;
    /// Only a regular file is opened.
    explicit ElfImage(std::string_view path);
    /// Offsets count from this address.
    explicit ElfImage(std::uintptr_t address) : address_(address) {}
    ElfImage(ElfImage&& other) noexcept { *this = std::move(other); }
    ElfImage& operator=(ElfImage&& other) noexcept;
    ~ElfImage();

    static ElfImage of_memory() { return ElfImage(std::uintptr_t{0}); }

    bool is_file() const { return file_ >= 0; }

    /// Returns the number of bytes read.
    std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const;

    template <typename T>
    std::optional<T> value_at(std::uint64_t offset) const {
        T value{};
        const std::size_t bytes =
            read(offset, {reinterpret_cast<std::uint8_t*>(&value), sizeof(T)});
        return bytes == sizeof(T) ? std::optional(value) : std::nullopt;
    }

    /// Reads up to `count` items, and stops where the image ends.
    template <typename T>
    Vector<T> array_at(std::uint64_t offset, std::uint16_t count) const {
        Vector<T> items;
        T* first = items.spare(count);
        const std::span bytes(reinterpret_cast<std::uint8_t*>(first), count * sizeof(T));
        items.commit(first + read(offset, bytes) / sizeof(T));
        return items;
    }

    /// Reads a null-terminated string. The result is empty if it is longer than 4 KiB.
    TextBuffer text_at(std::uint64_t offset) const;

    Vector<elf::Segment> segments() const;
    Vector<elf::Section> sections() const;
    /// In lower-case hexadecimal digits.
    TextBuffer build_id() const;
    /// Where the section of this name begins.
    std::optional<std::uint64_t> find_section(std::string_view name) const;

private:
    /// Returns all zeros unless the image is a program or a library with this process's word size.
    elf::Header header() const;

    int file_ = -1;
    std::optional<std::uintptr_t> address_;
};

/// Compares the first KiB, which shows whether the two images are of the same build.
bool has_same_start(const ElfImage& one, const ElfImage& other);

}  // namespace heapscope::inspect
