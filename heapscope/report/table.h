#pragma once

#include <functional>

#include "heapscope/report/text.h"

namespace heapscope::report {

/// A table of processes lists no more than this.
inline constexpr std::size_t most_process_rows = 20;

/// A table of right-aligned figures, and a last column that takes the remaining width.
class Table {
public:
    /// Writes a row's last cell, with its newline, behind the figures.
    using Tail = std::function<std::string(const std::string& figures)>;

    Table(std::vector<std::string> headings, std::string last_heading);

    /// A column in which every cell is empty is left out.
    void add(std::vector<std::string> figures, Tail tail);
    /// `text` is printable, and is clipped to fit.
    void add(std::vector<std::string> figures, std::string text, const Style& style);

    std::string draw(const Style& style) const;

private:
    std::vector<std::string> headings_;
    std::string last_heading_;
    std::vector<std::pair<std::vector<std::string>, Tail>> rows_;
};

/// The columns that are left behind `figures`; never so few that nothing could be read.
std::size_t room_after(std::string_view figures, const Style& style);

}  // namespace heapscope::report
