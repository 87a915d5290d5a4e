#include "heapscope/report/export/stack_view.h"

#include <fmt/format.h>

#include "heapscope/base/text.h"

namespace heapscope::report::exports {

std::string StackView::function_of(const analysis::Place& place) const {
    if (place.function.empty() && !place.object.empty()) {
        return fmt::format("{} (in {})", name_of(place), base_name(place.object));
    }
    return query.by_short_names ? short_name_of(place) : name_of(place);
}

std::string StackView::line_of(const analysis::Place& place) const {
    return place.file.empty()
               ? function_of(place)
               : fmt::format("{} ({}:{})", function_of(place), base_name(place.file), place.line);
}

}  // namespace heapscope::report::exports
