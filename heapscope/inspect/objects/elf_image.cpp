#include "heapscope/inspect/objects/elf_image.h"

#include <array>

#include "heapscope/base/text.h"
#include "heapscope/inspect/read_memory.h"

namespace heapscope::inspect {
namespace {

constexpr std::uint64_t round_up(std::uint64_t bytes, std::uint64_t alignment) {
    return (bytes + alignment - 1) / alignment * alignment;
}

}  // namespace

ElfImage::ElfImage(std::string_view path) {
    TextBuffer name = TextBuffer::of(path);
    if (host::file_status(name.c_str()).value_or(host::FileStatus{}).regular) {
        file_ = host::open_file(name.c_str(), host::OpenMode::read);
    }
}

ElfImage& ElfImage::operator=(ElfImage&& other) noexcept {
    std::swap(file_, other.file_);
    std::swap(address_, other.address_);
    return *this;
}

ElfImage::~ElfImage() {
    if (is_file()) {
        host::close_file(file_);
    }
}

std::size_t ElfImage::read(std::uint64_t offset, std::span<std::uint8_t> into) const {
    if (address_) {
        return read_memory(*address_ + static_cast<std::uintptr_t>(offset), into);
    }
    const std::int64_t bytes = is_file() ? host::read_file(file_, into, offset) : 0;
    return static_cast<std::size_t>(std::max<std::int64_t>(bytes, 0));
}

TextBuffer ElfImage::text_at(std::uint64_t offset) const {
    const Vector<char> chars = array_at<char>(offset, 4096);
    const std::string_view text(chars.data(), chars.size());
    const std::size_t end = text.find('\0');
    return TextBuffer::of(first_chars(text, end != std::string_view::npos ? end : 0));
}

elf::Header ElfImage::header() const {
    const elf::Header header = value_at<elf::Header>(0).value_or(elf::Header{});
    const bool is_object =
        std::string_view(reinterpret_cast<const char*>(header.e_ident), SELFMAG) == ELFMAG &&
        (header.e_type == ET_EXEC || header.e_type == ET_DYN) &&
        header.e_phentsize == sizeof(elf::Segment);
    return is_object ? header : elf::Header{};
}

Vector<elf::Segment> ElfImage::segments() const {
    const elf::Header fields = header();
    return array_at<elf::Segment>(fields.e_phoff, fields.e_phnum);
}

Vector<elf::Section> ElfImage::sections() const {
    const elf::Header fields = header();
    const bool has_table = is_file() && fields.e_shentsize == sizeof(elf::Section);
    return array_at<elf::Section>(fields.e_shoff, has_table ? fields.e_shnum : 0);
}

TextBuffer ElfImage::build_id() const {
    constexpr int most_notes = 64;
    constexpr std::uint32_t most_bytes = 64;
    TextBuffer id;
    int notes = 0;
    for (const elf::Segment& segment : segments()) {
        const std::uint64_t alignment = segment.p_align == 8 ? 8 : 4;
        for (std::uint64_t next = 0;
             segment.p_type == PT_NOTE && next < segment.p_filesz && ++notes <= most_notes;) {
            const std::uint64_t start = segment.p_offset + next;
            const Elf32_Nhdr note = value_at<Elf32_Nhdr>(start).value_or(Elf32_Nhdr{});
            const std::uint64_t head_bytes = round_up(sizeof note + note.n_namesz, alignment);
            if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= most_bytes &&
                value_at<std::array<char, 4>>(start + sizeof note) == std::to_array("GNU")) {
                for (const std::uint8_t byte : array_at<std::uint8_t>(
                         start + head_bytes, static_cast<std::uint16_t>(note.n_descsz))) {
                    id << "0123456789abcdef"[byte / 16] << "0123456789abcdef"[byte % 16];
                }
                return id;
            }
            next += head_bytes + round_up(note.n_descsz, alignment);
        }
    }
    return id;
}

std::optional<std::uint64_t> ElfImage::find_section(std::string_view name) const {
    const Vector<elf::Section> all = sections();
    if (const std::size_t names = header().e_shstrndx; names < all.size()) {
        for (const elf::Section& section : all) {
            if (text_at(all[names].sh_offset + section.sh_name).view() == name) {
                return section.sh_offset;
            }
        }
    }
    return std::nullopt;
}

bool has_same_start(const ElfImage& one, const ElfImage& other) {
    // The headers and the build id.
    using Start = std::array<std::uint8_t, 1024>;
    const std::optional<Start> start = one.value_at<Start>(0);
    return start && start == other.value_at<Start>(0);
}

}  // namespace heapscope::inspect
