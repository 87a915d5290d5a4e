#include "heapscope/recorder/messages.h"

#include <cerrno>

#include "heapscope/base/text.h"
#include "heapscope/recorder/host.h"

namespace heapscope::recorder {

// Lines break only between sentences, so that a search of the log finds any phrase.
void print_message(std::string_view message) {
    constexpr std::size_t width = 100;
    while (!message.empty()) {
        std::size_t end = std::string_view::npos;
        if (message.size() > width) {
            end = std::min(message.rfind(". ", width), message.find(". ", width));
        }
        const std::string_view line = first_chars(message, std::min(end, message.size()) + 1);
        host::print_line(TextBuffer::of("heapscope: ", OneLine{line}).view());
        message = without_first(message, line.size() + 1);
    }
}

TextBuffer error_text(int error) {
    struct Cause {
        int error;
        const char* text;
    };
    static constexpr Cause causes[] = {
        {EACCES, "Permission denied"},
        {EDQUOT, "Disk quota exceeded"},
        {EEXIST, "File exists"},
        {EFBIG, "File too large"},
        {EIO, "Input/output error"},
        {EISDIR, "Is a directory"},
        {ELOOP, "Too many levels of symbolic links"},
        {EMFILE, "Too many open files"},
        {ENAMETOOLONG, "File name too long"},
        {ENOENT, "No such file or directory"},
        {ENOSPC, "No space left on device"},
        {ENOTDIR, "Not a directory"},
        {EPERM, "Operation not permitted"},
        {EPIPE, "Broken pipe"},
        {EROFS, "Read-only file system"},
        {ETXTBSY, "Text file busy"},
    };
    for (const Cause& cause : causes) {
        if (cause.error == error) {
            return TextBuffer::of(cause.text);
        }
    }
    return TextBuffer::of("system error ", error);
}

}  // namespace heapscope::recorder
