#include "heapscope/analysis/place.h"

#include <fmt/core.h>

#include "heapscope/analysis/names.h"
#include "heapscope/base/text.h"

namespace heapscope::analysis {

std::string address_of(const Place& place) {
    return place.address == 0 ? "" : fmt::format("{:#x}", place.address);
}

std::string label_of(const Place& place) {
    if (std::string name = short_name(place.function); !name.empty()) {
        return name;
    }
    return place.object.empty() ? "???" : "??? in " + std::string(base_name(place.object));
}

}  // namespace heapscope::analysis
