#include "heapscope/recorder/process_title.h"

#include "heapscope/base/text.h"
#include "heapscope/recorder/host.h"

namespace heapscope::recorder {

ProcessTitle::ProcessTitle(std::uintptr_t first_argument, bool has_title)
    : first_argument_(first_argument), command_(has_title ? Text{} : read_area()) {
    std::ranges::replace(command_.chars, '\0', ' ');
}

ProcessTitle::Text ProcessTitle::read_area() const {
    Text area;
    while (first_argument_ != 0 && area.length < max_bytes &&
           host::is_readable(first_argument_ + area.length)) {
        const std::uintptr_t next = first_argument_ + area.length;
        const std::size_t length =
            std::min(max_bytes - area.length, smallest_page_bytes - next % smallest_page_bytes);
        std::copy_n(reinterpret_cast<const char*>(next), length, &area.chars[area.length]);
        area.length += length;
    }
    return area;
}

ProcessTitle::Text ProcessTitle::read() const {
    Text area = read_area();
    std::string_view title = first_chars(area.view(), area.view().find('\0'));
    // Some programs pad their titles with spaces.
    title = first_chars(title, title.find_last_not_of(' ') + 1);
    // A prefix of the original command is not a title. Such a prefix remains after `strtok` or
    // `dirname`, or after a change to the later arguments only.
    area.length = command_.view().starts_with(title) ? 0 : title.size();
    return area;
}

}  // namespace heapscope::recorder
