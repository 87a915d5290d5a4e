// The pieces that the page's data is written with.
#pragma once

#include "heapscope/analysis/plot.h"
#include "heapscope/report/json.h"
#include "heapscope/report/text.h"

namespace heapscope::report::html {

/// Writes about `most` of the points, as `[[x, bytes], ...]`.
void write_curve(JsonWriter& json, std::span<const analysis::PlotPoint> points, std::size_t most);

/// Writes the field `name`: an array of `get(item)` for each item.
template <typename Items, typename Get>
void write_column(JsonWriter& json, std::string_view name, const Items& items, Get get) {
    json.key(name).begin_array();
    for (const auto& item : items) {
        json.value(get(item));
    }
    json.end();
}

/// Deflates the JSON and encodes it in base64, so that a browser cannot take any of it for markup.
std::string pack(std::string_view json);

}  // namespace heapscope::report::html
