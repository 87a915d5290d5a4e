#include "heapscope/native/symbols/address_space.h"

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/inspect/maps_line.h"
#include "heapscope/recorder/proc_file.h"

namespace heapscope::native {

std::vector<Mapping> parse_mappings(std::string_view text) {
    std::vector<Mapping> mappings;
    for (const inspect::MapsLine& line : inspect::parse_maps(text)) {
        mappings.push_back({line.range, std::string(line.permissions), line.file_offset,
                            parse_count(line.inode).value_or(0), std::string(line.name)});
    }
    return mappings;
}

std::vector<Mapping> read_mappings() {
    return parse_mappings(recorder::read_own_maps().view());
}

}  // namespace heapscope::native
