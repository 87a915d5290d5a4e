#include "heapscope/report/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace heapscope::report {
namespace {

using analysis::Axis;
using analysis::Plot;
using analysis::PlotPoint;

constexpr std::string_view layer_glyphs = "#:.";
/// For a size above 0 that does not fill half a row.
constexpr char trace_glyph = '_';
constexpr char line_glyph = '*';
constexpr std::size_t label_columns = 9;
constexpr std::size_t margin = label_columns + 2;

/// Maps positions on the horizontal axis to columns.
class Scale {
public:
    Scale(const Plot& plot, std::size_t room)
        : by_step_(plot.axis == Axis::step),
          last_(plot.line_until.value_or(plot.layers.front().points.back().x)),
          columns_(room) {
        // Steps of equal width make an even staircase look even.
        if (const auto steps = static_cast<std::size_t>(last_) + 1; by_step_ && steps <= room / 2) {
            columns_ = room / steps * steps;
        }
    }

    std::size_t columns() const { return columns_; }
    std::int64_t last() const { return last_; }

    std::size_t column_of(std::int64_t x) const {
        if (by_step_) {
            return static_cast<std::size_t>(x) * columns_ / (static_cast<std::size_t>(last_) + 1);
        }
        const double share = last_ == 0 ? 0 : static_cast<double>(x) / static_cast<double>(last_);
        return static_cast<std::size_t>(share * static_cast<double>(columns_ - 1));
    }

    std::vector<std::int64_t> column_values(const std::vector<PlotPoint>& points) const {
        std::vector<std::int64_t> values(columns_);
        for (std::size_t i = 0; i < points.size(); ++i) {
            const std::size_t begin = column_of(points[i].x);
            const std::size_t end = i + 1 < points.size() ? column_of(points[i + 1].x) : columns_;
            for (std::size_t column = begin; column < std::max(end, begin + 1); ++column) {
                values[column] = std::max(values[column], points[i].bytes);
            }
        }
        return values;
    }

    /// The same for samples. Columns between two lie on a straight line, and the rest have none.
    std::vector<std::optional<double>> line_values(const std::vector<PlotPoint>& points) const {
        std::vector<std::optional<double>> values(columns_);
        const auto raise = [&](std::size_t column, double bytes) {
            values[column] = std::max(values[column].value_or(0), bytes);
        };
        for (std::size_t i = 0; i < points.size(); ++i) {
            const PlotPoint& next = points[std::min(i + 1, points.size() - 1)];
            const std::size_t begin = column_of(points[i].x);
            const std::size_t end =
                by_step_ && i + 1 == points.size() ? column_of(next.x + 1) : column_of(next.x);
            const auto bytes = static_cast<double>(points[i].bytes);
            raise(begin, bytes);
            for (std::size_t column = begin + 1; column < end; ++column) {
                raise(column, std::lerp(bytes, static_cast<double>(next.bytes),
                                        static_cast<double>(column - begin) /
                                            static_cast<double>(end - begin)));
            }
        }
        return values;
    }

private:
    bool by_step_;
    std::int64_t last_;
    std::size_t columns_;
};

std::string format_position(const Plot& plot, std::int64_t x) {
    if (plot.axis == Axis::step || x == 0) {
        return format_count(x);
    }
    return plot.axis == Axis::time ? format_time(x, plot.time_unit) : format_duration(x);
}

/// Returns the distance between ticks: 1, 2 or 5 times a power of ten, or for bytes a power of two.
std::int64_t tick_interval(const Plot& plot, const Scale& scale) {
    const std::size_t tick_columns =
        plot.axis == Axis::step ? format_count(scale.last()).size() + 4 : 12;
    const auto ticks =
        static_cast<std::int64_t>(std::max<std::size_t>(scale.columns() / tick_columns, 1));
    std::int64_t interval = plot.axis == Axis::wall_us ? 1000 : 1;
    const bool in_bytes = plot.axis == Axis::time && plot.time_unit == "B";
    for (int turn = 0; interval <= scale.last() / ticks && interval < INT64_MAX / 5; ++turn) {
        interval = !in_bytes && turn % 3 == 1 ? interval / 2 * 5 : interval * 2;
    }
    return interval;
}

std::string draw_axis(const Plot& plot, const Scale& scale, const Style& style) {
    std::string rule(scale.columns(), '-');
    std::string labels;
    const std::int64_t interval = tick_interval(plot, scale);
    for (std::int64_t tick = 0; tick <= scale.last() / interval; ++tick) {
        const std::size_t column = scale.column_of(tick * interval);
        const std::string label = format_position(plot, tick * interval);
        const std::size_t start = std::min(margin + column, style.width - label.size());
        if (start > labels.size()) {
            rule[column] = '+';
            labels.resize(start, ' ');
            labels += label;
        }
    }
    std::string name = plot.axis == Axis::time ? time_axis_name(plot.time_unit) : "wall-clock time";
    if (plot.axis == Axis::step) {
        name = plot.series.empty() ? "step" : fmt::format("step of '{}'", style.safe(plot.series));
    }
    const std::string range = ", 0 to " + format_position(plot, scale.last());
    return fmt::format("{:>{}} +{}\n{}\n", "0", label_columns, rule, labels) +
           wrap(std::string(margin, ' '), clip_middle(name, style.width / 2) + range, style.width);
}

std::string row_label(std::int64_t top, std::size_t row, std::size_t height) {
    const std::size_t rows_apart = height >= 12 ? height / 4 : std::max<std::size_t>(height / 2, 1);
    const double value =
        static_cast<double>(top) * static_cast<double>(row) / static_cast<double>(height);
    // Skip a small value with a fraction, since its rounded label would be visibly wrong.
    if ((height - row) % rows_apart != 0 || (value < 100 && value != std::floor(value))) {
        return "";
    }
    return format_size(std::llround(value));
}

std::string legend(const Plot& plot) {
    std::string text;
    for (std::size_t i = 0; plot.layers.size() > 1 && i < plot.layers.size(); ++i) {
        text += fmt::format("{}{} {}", i == 0 ? "" : "   ", layer_glyphs[i], plot.layers[i].label);
    }
    return text;
}

std::string draw_row(std::string cells, const std::string& label, const Style& style) {
    cells.erase(cells.find_last_not_of(' ') + 1);
    return fmt::format("{:>{}} |{}\n", label, label_columns, style.paint(Tone::curve, cells));
}

std::string draw_line(const std::vector<PlotPoint>& points, const Scale& scale, const Style& style,
                      std::size_t height) {
    const std::int64_t top = std::ranges::max(points, {}, &PlotPoint::bytes).bytes;
    const std::vector<std::optional<double>> values = scale.line_values(points);
    const auto row_of = [&](double bytes) {
        const double rows = bytes * static_cast<double>(height) / static_cast<double>(top);
        return static_cast<std::size_t>(std::max(1.0, std::round(rows)));
    };
    std::string out;
    for (std::size_t row = top <= 0 ? 0 : height; row > 0; --row) {
        std::string cells;
        for (const std::optional<double>& bytes : values) {
            cells += bytes && row_of(*bytes) == row ? line_glyph : ' ';
        }
        out += draw_row(std::move(cells), row_label(top, row, height), style);
    }
    return out;
}

}  // namespace

std::string draw_graph(const Plot& plot, const Style& style, std::size_t height) {
    if (plot.layers.empty()) {
        return "";
    }
    const Scale scale(plot, style.width - margin);
    if (plot.line_until) {
        return style.heading(style.safe(plot.subject)) +
               draw_line(plot.layers.front().points, scale, style, height) +
               draw_axis(plot, scale, style);
    }
    std::vector<std::vector<std::int64_t>> layers;
    std::int64_t top = 0;
    for (const analysis::PlotLayer& layer : plot.layers) {
        layers.push_back(scale.column_values(layer.points));
        top = std::max(top, *std::max_element(layers.back().begin(), layers.back().end()));
    }
    std::string out = style.heading(style.safe(plot.subject));
    for (std::size_t row = top == 0 ? 0 : height; row > 0; --row) {
        const double threshold = static_cast<double>(top) * (static_cast<double>(row) - 0.5) /
                                 static_cast<double>(height);
        std::string cells(scale.columns(), ' ');
        for (std::size_t layer = layers.size(); layer-- > 0;) {
            for (std::size_t column = 0; column < cells.size(); ++column) {
                if (static_cast<double>(layers[layer][column]) >= threshold) {
                    cells[column] = layer_glyphs[layer];
                } else if (row == 1 && layers[layer][column] > 0 && cells[column] == ' ') {
                    cells[column] = trace_glyph;
                }
            }
        }
        out += draw_row(std::move(cells), row_label(top, row, height), style);
    }
    out += draw_axis(plot, scale, style);
    return plot.layers.size() > 1 ? out + wrap(std::string(margin, ' '), legend(plot), style.width)
                                  : out;
}

}  // namespace heapscope::report
