#include "heapscope/recorder/proc_file.h"

#include <array>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/recorder/host.h"

namespace heapscope::recorder {

TextBuffer read_proc_file(std::uint64_t pid, std::string_view name) {
    TextBuffer text;
    const int file =
        host::open_file(TextBuffer::of("/proc/", pid, '/', name).c_str(), host::OpenMode::read);
    if (file < 0) {
        return text;
    }
    std::array<std::uint8_t, 4096> chunk{};
    for (std::int64_t length = 0;
         (length = host::read_file(file, chunk, text.view().size())) > 0;) {
        text << std::string_view(reinterpret_cast<const char*>(chunk.data()),
                                 static_cast<std::size_t>(length));
    }
    host::close_file(file);
    return text;
}

std::string_view stat_field(std::string_view stat, StatField field) {
    // The second field is the name in parentheses, which may hold any character.
    std::string_view rest = without_first(stat, stat.rfind(')'));
    for (unsigned number = 2; number < static_cast<unsigned>(field); ++number) {
        take_until(rest, ' ');
    }
    return take_until(rest, ' ');
}

std::uint64_t read_stat_field(std::uint64_t pid, StatField field) {
    return parse_count(stat_field(read_proc_file(pid, "stat").view(), field)).value_or(0);
}

}  // namespace heapscope::recorder
