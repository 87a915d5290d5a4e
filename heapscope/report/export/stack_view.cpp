#include "heapscope/report/export/stack_view.h"

#include <fmt/core.h>

#include "heapscope/analysis/names.h"
#include "heapscope/base/text.h"

namespace heapscope::report::exports {

std::string StackView::function_of(const analysis::Place& place) const {
    if (place.function.empty()) {
        const std::string address = place.address == 0 ? "???" : address_of(place);
        return place.object.empty() ? address
                                    : fmt::format("{} (in {})", address, base_name(place.object));
    }
    return query.by_short_names ? analysis::short_name(place.function) : place.function;
}

std::string StackView::line_of(const analysis::Place& place) const {
    return place.file.empty()
               ? function_of(place)
               : fmt::format("{} ({}:{})", function_of(place), base_name(place.file), place.line);
}

}  // namespace heapscope::report::exports
