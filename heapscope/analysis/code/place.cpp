#include "heapscope/analysis/code/place.h"

#include <fmt/compile.h>

#include "heapscope/analysis/code/names.h"
#include "heapscope/base/text.h"

namespace heapscope::analysis {

std::string address_of(const Place& place) {
    return place.address == 0 ? "" : fmt::format("{:#x}", place.address);
}

std::string name_of(const Place& place) {
    if (!place.function.empty()) {
        return place.function;
    }
    return place.address == 0 ? "???" : address_of(place);
}

std::string short_name_of(const Place& place) {
    return short_name(name_of(place));
}

std::string place_key(const Place& place) {
    return fmt::format(FMT_COMPILE("{}{}{}{}{}{}{} {} {}"), place.function, '\0', place.file, '\0',
                       place.object, '\0', place.line, place.function.empty() ? place.address : 0,
                       place.is_gone);
}

std::string line_key(const Place& place) {
    return (place.line == 0 || place.file.empty()
                ? function_key(place, true)
                : fmt::format(FMT_COMPILE("{}:{}"), place.file, place.line)) +
           (place.is_gone ? " gone" : "");
}

std::string function_key(const Place& place, bool by_short_name) {
    if (place.function.empty()) {
        return place_key(place);
    }
    std::string name = by_short_name ? short_name(place.function) : place.function;
    // A name without a scope or parameters may be a static or an inlined function, and only the
    // file tells two of those apart.
    if (place.function.find_first_of(":(") != std::string::npos && name != "operator()") {
        return name;
    }
    return name + '\0' + std::string(base_name(place.file.empty() ? place.object : place.file));
}

}  // namespace heapscope::analysis
