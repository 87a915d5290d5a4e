#include "heapscope/report/export/csv.h"

#include <array>

#include "heapscope/report/export/timeline.h"

namespace heapscope::report::exports {
namespace {

using analysis::Grouping;
using profile::Counter;

bool begins_formula(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \"");
    return first != std::string_view::npos && text.find_first_of("=+-@", first) == first;
}

std::string quoted(std::string_view raw) {
    const std::string text = plain(raw);
    std::string out = begins_formula(text) ? "\"'" : "\"";
    for (std::size_t i = 0; i < text.size(); ++i) {
        out += text[i];
        if (text[i] == '"') {
            out += '"';
        } else if (text[i] == ';' && begins_formula(std::string_view(text).substr(i + 1))) {
            // Where the semicolon is the list separator, a cell begins here despite the quotes.
            out += '\'';
        }
    }
    return out + '"';
}

std::string header_line(const std::vector<NamedCell>& cells) {
    std::string line;
    for (const NamedCell& named : cells) {
        line.append(named.name).append(",");
    }
    line.back() = '\n';
    return line;
}

std::string line_of(const std::vector<NamedCell>& cells) {
    std::string line;
    for (const NamedCell& named : cells) {
        if (const auto* number = std::get_if<std::int64_t>(&named.cell)) {
            line += std::to_string(*number);
        } else if (const auto* text = std::get_if<std::string_view>(&named.cell)) {
            line += quoted(*text);
        }
        line += ',';
    }
    line.back() = '\n';
    return line;
}

std::vector<NamedCell> timeline_cells(const profile::Profile& profile, const TimelineRow& row) {
    std::vector<NamedCell> cells = cells_of(profile, row);
    const profile::Process& process = profile.process;
    cells.insert(cells.begin(),
                 {{"pid", number_cell(process.pid)}, {"rank", number_cell(process.rank)}});
    cells.push_back({"time_unit", text_cell(process.time_unit)});
    cells.push_back({"program", text_cell(process.program)});
    cells.push_back({"input", text_cell(profile.path)});
    cells.push_back({"series", text_cell(row.series)});
    add_cells_outside_heap(cells, profile, row);
    return cells;
}

struct FigureNames {
    const char* flat;
    const char* cumulative;
    const char* from;
    const char* to;
};

constexpr std::array<FigureNames, profile::Counters::size> figure_names{{
    {"flat_bytes", "cum_bytes", "from_bytes", "to_bytes"},
    {"flat_blocks", "cum_blocks", "from_blocks", "to_blocks"},
    {"flat_allocated_bytes", "cum_allocated_bytes", "from_allocated_bytes", "to_allocated_bytes"},
    {"flat_allocated_blocks", "cum_allocated_blocks", "from_allocated_blocks",
     "to_allocated_blocks"},
    {"flat_temporary_blocks", "cum_temporary_blocks", "from_temporary_blocks",
     "to_temporary_blocks"},
}};

void add_figures(const StackView& view, const analysis::Row& row, Counter counter,
                 std::vector<NamedCell>& cells) {
    const FigureNames& names = figure_names[profile::index_of(counter)];
    const bool known = counter == Counter::live_bytes || !view.only_bytes;
    cells.push_back({names.flat, number_if(known, row.flat[counter])});
    cells.push_back({names.cumulative, number_if(known, row.cumulative[counter])});
    if (view.is_difference) {
        const std::int64_t before = row.flat_before[counter];
        cells.push_back({names.from, number_if(known, before)});
        cells.push_back({names.to, number_if(known, before + row.flat[counter])});
    }
}

/// The text of a row, which its cells point into.
struct RowText {
    analysis::Place place;
    std::string stack;
};

RowText text_of(const StackView& view, const analysis::Row& row) {
    RowText text{analysis::place_of(view.table, row)};
    text.place.function = view.function_of(text.place);
    if (view.query.grouping == Grouping::stack) {
        for (const analysis::PlaceId id : view.places_of(row.stack)) {
            text.stack += (text.stack.empty() ? "" : " <- ") + view.line_of(view.table.place(id));
        }
    }
    return text;
}

std::vector<NamedCell> table_cells(const StackView& view, const analysis::Row& row,
                                   const RowText& text) {
    const Grouping by = view.query.grouping;
    std::vector<NamedCell> cells;
    if (by != Grouping::file && by != Grouping::library) {
        cells.push_back({"function", text_cell(text.place.function)});
    }
    if (by != Grouping::library) {
        cells.push_back({"file", text_cell(text.place.file)});
    }
    if (by == Grouping::line || view.query.is_flat()) {
        cells.push_back({"line", number_if(text.place.line != 0, text.place.line)});
    }
    cells.push_back({"object", text_cell(text.place.object)});
    // Rows in which the metric is 0 are left out, so another counter's column would not add up.
    add_figures(view, row, view.query.metric, cells);
    if (view.query.metric == Counter::live_bytes) {
        add_figures(view, row, Counter::live_blocks, cells);
    }
    if (by == Grouping::stack) {
        cells.push_back({"stack", text_cell(text.stack)});
    }
    if (view.kind != profile::MemoryKind::heap) {
        cells.push_back({"kind", text_cell(name_of(view.kind))});
    }
    return cells;
}

}  // namespace

std::string csv_timeline_header() {
    profile::Profile blank;
    blank.states.emplace_back();
    return header_line(timeline_cells(blank, {}));
}

std::string csv_timeline_rows(const profile::Profile& profile) {
    std::string out;
    for (const TimelineRow& row : timeline_of(profile)) {
        out += line_of(timeline_cells(profile, row));
    }
    return out;
}

std::string to_csv_table(const StackView& view) {
    std::string out = header_line(table_cells(view, {}, {}));
    const analysis::Ranking ranking = analysis::rank(view.table, view.query);
    for (const analysis::Row& row : ranking.rows) {
        out += line_of(table_cells(view, row, text_of(view, row)));
    }
    return out;
}

}  // namespace heapscope::report::exports
