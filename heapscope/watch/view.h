// What `watch` shows, as text.
#pragma once

#include <chrono>

#include "heapscope/report/text.h"
#include "heapscope/watch/list.h"

namespace heapscope::watch {

enum class Order : std::uint8_t { size, growth, blocks };

struct View {
    report::Style style;
    std::size_t height = 24;
    Order order = Order::size;
    /// Growth is the change over this long.
    std::chrono::microseconds window = std::chrono::seconds(30);
};

struct ScreenLine {
    std::string text;
    bool is_heading = false;
};

/// The processes, the curve and the functions, in at most `view.height` lines.
std::vector<ScreenLine> render_screen(const WatchList& list, View view);

/// A line for each process, for a log.
std::string render_plain(const WatchList& list, const View& view);

}  // namespace heapscope::watch
