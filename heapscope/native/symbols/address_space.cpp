#include "heapscope/native/symbols/address_space.h"

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/inspect/maps_line.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::native {

std::vector<Mapping> read_mappings(std::string_view path) {
    const TextBuffer text = recorder::read_proc_file(TextBuffer::of(path));
    Vector<inspect::MapsLine> lines;
    for (std::string_view rest = text.view(); !rest.empty();) {
        if (const auto line = inspect::parse_maps_line(take_until(rest, '\n'))) {
            inspect::add_mapping(*line, lines);
        }
    }
    std::vector<Mapping> mappings;
    for (const inspect::MapsLine& line : lines) {
        mappings.push_back({line.range, std::string(line.permissions), line.file_offset,
                            parse_count(line.inode).value_or(0), std::string(line.name)});
    }
    return mappings;
}

}  // namespace heapscope::native
