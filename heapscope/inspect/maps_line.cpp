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

Vector<MapsLine> read_maps(TextBuffer& text) {
    // That of the process is empty once the main thread has ended.
    recorder::ProcFile maps("/proc/thread-self/maps");
    maps.read_all(text);
    maps.close();
    Vector<MapsLine> mappings;
    for (std::string_view lines = text.view(); !lines.empty();) {
        const std::optional<MapsLine> mapping = parse_maps_line(take_until(lines, '\n'));
        // A mapping that is merged with its neighbour during the reading comes twice.
        while (mapping && !mappings.empty() && mappings.back().range.end > mapping->range.begin) {
            mappings.shrink_to(mappings.size() - 1);
        }
        if (mapping) {
            mappings.push_back(*mapping);
        }
    }
    return mappings;
}

const MapsLine* mapping_at(std::span<const MapsLine> mappings, std::uintptr_t address) {
    const auto found = std::ranges::upper_bound(
        mappings, address, {}, [](const MapsLine& mapping) { return mapping.range.end; });
    return found != mappings.end() && found->range.contains(address) ? &*found : nullptr;
}

}  // namespace heapscope::inspect
