#pragma once

#include "heapscope/analysis/plot.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

inline constexpr std::size_t default_graph_height = 12;

/// An ASCII graph of `height` rows, with a title and labelled axes, within the style's width.
/// The vertical axis starts at 0, and a column shows the highest value in its span.
std::string draw_graph(const analysis::Plot& plot, const Style& style,
                       std::size_t height = default_graph_height);

}  // namespace heapscope::report
