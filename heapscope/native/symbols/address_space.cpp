#include "heapscope/native/symbols/address_space.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <charconv>

#include "heapscope/base/text.h"

namespace heapscope::native {
namespace {

std::string read_maps() {
    std::string text;
    // The process's own list is empty once its main thread has ended.
    const int file = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
    std::array<char, 16384> chunk{};
    for (ssize_t length = 0; (length = read(file, chunk.data(), chunk.size())) > 0;) {
        text.append(chunk.data(), static_cast<std::size_t>(length));
    }
    close(file);
    return text;
}

std::uint64_t number_in(std::string_view text, int base) {
    std::uint64_t number = 0;
    std::from_chars(text.begin(), text.end(), number, base);
    return number;
}

}  // namespace

// A line is `BEGIN-END PERMISSIONS OFFSET DEVICE INODE PATH`.
std::vector<Mapping> read_mappings() {
    const std::string maps = read_maps();
    std::vector<Mapping> mappings;
    for (std::string_view rest = maps; !rest.empty();) {
        std::string_view line = take_until(rest, '\n');
        Mapping& mapping = mappings.emplace_back();
        mapping.range = {number_in(take_until(line, '-'), 16),
                         number_in(take_until(line, ' '), 16)};
        mapping.permissions = take_until(line, ' ');
        mapping.file_offset = number_in(take_until(line, ' '), 16);
        take_until(line, ' ');
        mapping.inode = number_in(take_until(line, ' '), 10);
        mapping.path = without_first(line, line.find_first_not_of(' '));
    }
    return mappings;
}

}  // namespace heapscope::native
