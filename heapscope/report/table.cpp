#include "heapscope/report/table.h"

#include <algorithm>

namespace heapscope::report {

Table::Table(std::vector<std::string> headings, std::string last_heading)
    : headings_(std::move(headings)), last_heading_(std::move(last_heading)) {}

void Table::add(std::vector<std::string> figures, Tail tail) {
    rows_.emplace_back(std::move(figures), std::move(tail));
}

void Table::add(std::vector<std::string> figures, std::string text, const Style& style) {
    add(std::move(figures), [text = std::move(text), style](const std::string& line) {
        return line + clip_end(text, room_after(line, style)) + "\n";
    });
}

std::string Table::draw(const Style& style) const {
    std::vector<std::size_t> widths(headings_.size());
    for (const auto& [figures, tail] : rows_) {
        for (std::size_t i = 0; i < widths.size(); ++i) {
            if (!figures[i].empty()) {
                widths[i] = std::max({widths[i], figures[i].size(), headings_[i].size()});
            }
        }
    }
    const auto line_of = [&](const std::vector<std::string>& cells) {
        std::string line;
        for (std::size_t i = 0; i < widths.size(); ++i) {
            if (widths[i] > 0) {
                line.append(widths[i] - cells[i].size(), ' ').append(cells[i]).append("  ");
            }
        }
        return line;
    };
    // Where the figures leave too little room, the last cell goes on a line of its own.
    const std::string heading = line_of(headings_);
    const bool is_narrow = heading.size() + room_after(heading, style) > style.width;
    const auto start_of = [&](const std::string& line) {
        return is_narrow ? wrap("", line.substr(0, line.size() - 2), style.width) : "";
    };
    std::string out = style.paint(Tone::faint, start_of(heading) + (is_narrow ? "    " : heading) +
                                                   last_heading_) +
                      "\n";
    for (const auto& [figures, tail] : rows_) {
        const std::string line = line_of(figures);
        out += start_of(line) + tail(is_narrow ? "    " : line);
    }
    return out;
}

std::size_t room_after(std::string_view figures, const Style& style) {
    constexpr std::size_t least_room = 16;
    return std::max(style.width, figures.size() + least_room) - figures.size();
}

}  // namespace heapscope::report
