#include "heapscope/inspect/objects/debug_file.h"

#include <array>

#include "heapscope/base/text.h"
#include "heapscope/format/framing.h"

namespace heapscope::inspect {
namespace {

constexpr std::string_view debug_folder = "/usr/lib/debug";

/// The CRC-32 that a debug link holds.
std::uint32_t checksum_of(const ElfImage& file) {
    std::uint32_t sum = 0;
    std::array<std::uint8_t, 16384> chunk;
    std::uint64_t offset = 0;
    for (std::size_t length = 0; (length = file.read(offset, chunk)) != 0; offset += length) {
        sum = format::crc32(std::span(chunk).first(length), sum);
    }
    return sum;
}

}  // namespace

// A debug file of another build would give wrong names.
ElfImage open_debug_file(const ElfImage& object, std::string_view path) {
    const TextBuffer id = object.build_id();
    if (!id.empty()) {
        ElfImage file(TextBuffer::of(debug_folder, "/.build-id/", first_chars(id.view(), 2), '/',
                                     without_first(id.view(), 2), ".debug")
                          .view());
        if (file.build_id().view() == id.view()) {
            return file;
        }
    }
    const std::optional<std::uint64_t> link = object.find_section(".gnu_debuglink");
    if (!link) {
        return {};
    }
    const TextBuffer name = object.text_at(*link);
    // The checksum follows the name and its null, at the next multiple of four bytes.
    const auto checksum = object.value_at<std::uint32_t>(*link + (name.view().size() / 4 + 1) * 4);
    const std::string_view folder = folder_of(path);
    for (const TextBuffer& place :
         {TextBuffer::of(folder, name), TextBuffer::of(folder, ".debug/", name),
          TextBuffer::of(debug_folder, folder, name)}) {
        ElfImage file(place.view());
        if (file.is_file() && place.view() != path &&
            (id.empty() ? checksum_of(file) == checksum : file.build_id().view() == id.view())) {
            return file;
        }
    }
    return {};
}

}  // namespace heapscope::inspect
