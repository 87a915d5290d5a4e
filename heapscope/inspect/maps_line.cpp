#include "heapscope/inspect/maps_line.h"

#include "heapscope/base/hexadecimal.h"
#include "heapscope/base/text.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::inspect {

// `BEGIN-END PERMISSIONS OFFSET DEVICE INODE NAME`
std::optional<MapsLine> parse_maps_line(std::string_view line) {
    const std::optional<std::uintptr_t> begin = parse_hexadecimal(take_until(line, '-'));
    const std::optional<std::uintptr_t> end = parse_hexadecimal(take_until(line, ' '));
    if (!begin || !end) {
        return std::nullopt;
    }
    return MapsLine{.range = {*begin, *end},
                    .permissions = take_until(line, ' '),
                    .file_offset = parse_hexadecimal(take_until(line, ' ')).value_or(0),
                    .device = take_until(line, ' '),
                    .inode = take_until(line, ' '),
                    .name = without_first(line, line.find_first_not_of(' '))};
}

Vector<MapsLine> parse_maps(std::string_view lines) {
    Vector<MapsLine> mappings;
    while (!lines.empty()) {
        if (const std::optional<MapsLine> mapping = parse_maps_line(take_until(lines, '\n'))) {
            add_mapping(*mapping, mappings);
        }
    }
    return mappings;
}

Vector<MapsLine> read_maps(TextBuffer& text) {
    text = recorder::read_own_maps();
    return parse_maps(text.view());
}

}  // namespace heapscope::inspect
