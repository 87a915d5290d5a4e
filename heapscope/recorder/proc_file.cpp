#include "heapscope/recorder/proc_file.h"

#include "config.h"

#include <array>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"

namespace heapscope::recorder {

// Where another system has a /proc at all, its files have other formats.
void ProcFile::open() {
#ifdef HAVE_LINUX
    if (file_ < 0) {
        file_ = host::open_file(path_, host::OpenMode::read);
    }
#endif
}

void ProcFile::close() {
    if (file_ >= 0) {
        host::close_file(std::exchange(file_, -1));
    }
}

std::int64_t ProcFile::read_at(std::uint64_t offset, std::span<std::uint8_t> into) {
    open();
    return file_ < 0 ? file_ : host::read_file(file_, into, offset);
}

void ProcFile::read_all(TextBuffer& text) {
    text.clear();
    // It is small, since this may run on the program's stack.
    std::array<std::uint8_t, 1024> chunk;
    for (std::int64_t length = 0; (length = read_at(text.view().size(), chunk)) > 0;) {
        text << std::string_view(reinterpret_cast<const char*>(chunk.data()),
                                 static_cast<std::size_t>(length));
    }
}

std::optional<std::int64_t> size_after(std::string_view key, std::string_view line) {
    if (!consume(line, key)) {
        return std::nullopt;
    }
    line = without_first(line, line.find_first_not_of(" \t"));
    return static_cast<std::int64_t>(parse_count(take_until(line, ' ')).value_or(0) << 10);
}

TextBuffer read_proc_file(std::uint64_t pid, std::string_view name) {
    return read_proc_file(TextBuffer::of("/proc/", pid, '/', name));
}

TextBuffer read_proc_file(TextBuffer path) {
    ProcFile file(path.c_str());
    TextBuffer text;
    file.read_all(text);
    file.close();
    return text;
}

// An emulator translates only the first file, which is empty once the main thread has ended.
TextBuffer read_own_maps() {
    TextBuffer text = read_proc_file(TextBuffer::of("/proc/self/maps"));
    if (text.view().empty()) {
        text = read_proc_file(TextBuffer::of("/proc/thread-self/maps"));
    }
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
