#include "heapscope/report/ranking.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "heapscope/analysis/code/callers.h"
#include "heapscope/base/text.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/table.h"

namespace heapscope::report {
namespace {

using analysis::Grouping;
using analysis::Place;
using analysis::ProcessShare;
using analysis::Ranking;
using analysis::Row;
using profile::Counter;
using profile::Counters;
using profile::index_of;

std::span<const Row> shown_rows(const RankingView& view, const std::vector<Row>& rows) {
    return std::span(rows).first(std::min(rows.size(), view.most_rows));
}

/// The row's place, without what differs among the places that the row stands for.
Place common_place(const Place& place, const analysis::RankingQuery& query) {
    switch (analysis::grouping_of(place, query)) {
        case Grouping::function:
            return {.function = place.function, .file = place.file, .object = place.object};
        case Grouping::file:
            return {.file = place.file, .object = place.object};
        case Grouping::library:
            return {.object = place.object};
        default:
            return place;
    }
}

Table::Tail tail_of(const RankingView& view, const Row& row) {
    return [&view, &row](const std::string& figures) {
        if (view.query.grouping == Grouping::stack) {
            return describe_stack(figures, view.table.call_stack(row.stack), row.level, view.style);
        }
        const std::size_t room = room_after(figures, view.style);
        return figures +
               (view.query.grouping == Grouping::cause
                    ? describe_cause(view.table.call_stack(row.stack), view.style, room)
                    : describe_row(place_of(view.table, row), view.query, view.style, room)) +
               "\n";
    };
}

std::string finish_table(const RankingView& view, const Table& table,
                         const std::vector<Row>& rows) {
    const auto hidden = std::span(rows).subspan(shown_rows(view, rows).size());
    if (hidden.empty()) {
        return rows.empty() ? "" : table.draw(view.style);
    }
    Counters rest;
    for (const Row& row : hidden) {
        rest += row.flat;
    }
    const std::int64_t amount = rest[view.query.metric];
    return table.draw(view.style) +
           wrap("",
                fmt::format("... and {}{}", count_of(hidden.size(), "more row"),
                            amount == 0 ? "" : ", " + view.amount(amount) + " in all"),
                view.style.width);
}

const std::string& grouping_name(const RankingView& view) {
    return grouping_names()[index_of(view.query.grouping)];
}

}  // namespace

const std::vector<std::string>& grouping_names() {
    static const std::vector<std::string> names{"function", "line",  "file",
                                                "library",  "stack", "cause"};
    return names;
}

const std::vector<std::string>& metric_names() {
    static const std::vector<std::string> names{"bytes", "blocks", "allocated", "allocations",
                                                "temporary"};
    return names;
}

const std::vector<std::string>& kind_names() {
    static const std::vector<std::string> names{"heap", "mapping", "stack"};
    return names;
}

std::string_view kind_title(profile::MemoryKind kind) {
    constexpr std::array titles{"Heap", "Mappings", "Threads' stacks"};
    return titles.at(index_of(kind));
}

std::string_view kind_key(profile::MemoryKind kind) {
    return kind == profile::MemoryKind::stack ? "thread_stacks" : "mappings";
}

std::string metric_title(Counter metric, profile::MemoryKind kind) {
    constexpr std::array titles{"Live bytes", "Live blocks", "Bytes allocated", "Allocations",
                                "Temporary allocations"};
    std::string title = titles[index_of(metric)];
    if (kind == profile::MemoryKind::heap) {
        return title;
    }
    title.front() = static_cast<char>(std::tolower(title.front()));
    return fmt::format("{}, outside the heap: {}", kind_title(kind), title);
}

std::string RankingView::amount(std::int64_t value) const {
    const bool is_size =
        query.metric == Counter::live_bytes || query.metric == Counter::allocated_bytes;
    return is_size ? format_size(value) : format_count(value);
}

std::string RankingView::change(std::int64_t value) const {
    return (value > 0 ? "+" : "") + amount(value);
}

std::string describe_row(const Place& one, const analysis::RankingQuery& query, const Style& style,
                         std::size_t room) {
    Place place = common_place(one, query);
    room = style.full_names ? SIZE_MAX / 2 : room;
    if (query.grouping == Grouping::library) {
        return place.object.empty()
                   ? "(unknown)"
                   : clip_middle(
                         style.safe(style.full_names ? place.object : base_name(place.object)),
                         room);
    }
    if (query.grouping == Grouping::file && !place.file.empty()) {
        return clip_middle(style.safe(place.file), room);
    }
    // Drop the file rather than clip the function's name.
    if (query.grouping == Grouping::function && !place.function.empty() &&
        columns_of(describe_place(place, style, SIZE_MAX / 2)) > room) {
        place = {.function = place.function};
    }
    return describe_place(place, style, room);
}

std::string draw_top(const RankingView& view, const Ranking& ranking) {
    const Counter metric = view.query.metric;
    const std::int64_t total = ranking.total[metric];
    const bool is_flat = view.query.is_flat();
    const bool with_blocks = is_flat && view.knows_blocks && metric == Counter::live_bytes;
    Table table({"flat", "flat%", "sum%", "cum", "cum%", "blocks"}, grouping_name(view));
    Counters sum;
    for (const Row& row : shown_rows(view, ranking.rows)) {
        sum += row.flat;
        table.add(
            {view.amount(row.flat[metric]), format_percent(row.flat[metric], total),
             format_percent(sum[metric], total), is_flat ? "" : view.amount(row.cumulative[metric]),
             is_flat ? "" : format_percent(row.cumulative[metric], total),
             with_blocks ? format_count(row.flat[Counter::live_blocks]) : ""},
            tail_of(view, row));
    }
    return finish_table(view, table, ranking.rows);
}

std::string draw_stacks(const RankingView& view, const Ranking& ranking) {
    Table table({"bytes", "share", "blocks"}, "stack");
    for (const Row& row : shown_rows(view, ranking.rows)) {
        const std::int64_t bytes = row.flat[Counter::live_bytes];
        table.add({format_size(bytes), format_percent(bytes, ranking.total[Counter::live_bytes]),
                   view.knows_blocks ? format_count(row.flat[Counter::live_blocks]) : ""},
                  tail_of(view, row));
    }
    return finish_table(view, table, ranking.rows);
}

std::string draw_diff(const RankingView& view, const Ranking& ranking) {
    const Counter metric = view.query.metric;
    const bool with_blocks = view.knows_blocks && metric == Counter::live_bytes;
    Table table({"flat", "blocks", "was", "cum"}, grouping_name(view));
    for (const Row& row : shown_rows(view, ranking.rows)) {
        const std::int64_t blocks = row.flat[Counter::live_blocks];
        table.add({view.change(row.flat[metric]),
                   with_blocks ? (blocks > 0 ? "+" : "") + format_count(blocks) : "",
                   view.amount(row.flat_before[metric]),
                   view.query.is_flat() ? "" : view.change(row.cumulative[metric])},
                  tail_of(view, row));
    }
    return finish_table(view, table, ranking.rows);
}

std::string draw_neighbours(const RankingView& view, const analysis::Neighbours& neighbours,
                            const std::string& function) {
    const Counter metric = view.query.metric;
    const std::int64_t whole = neighbours.cumulative[metric];
    std::string out =
        view.style.heading(fmt::format("{}: {} flat, {} cumulative", view.style.safe(function),
                                       view.amount(neighbours.flat[metric]), view.amount(whole)));
    for (const auto& [heading, rows] :
         {std::pair{"called from", &neighbours.callers}, {"calls", &neighbours.callees}}) {
        Table table({"cum", "share"}, heading);
        for (const Row& row : shown_rows(view, *rows)) {
            table.add({view.amount(row.cumulative[metric]),
                       format_percent(row.cumulative[metric], whole)},
                      tail_of(view, row));
        }
        out += rows->empty() ? "" : "\n" + finish_table(view, table, *rows);
    }
    return out;
}

std::string draw_shares(const RankingView& view, std::vector<ProcessShare> shares,
                        bool are_changes) {
    if (shares.size() < 2) {
        return "";
    }
    const Counter metric = view.query.metric;
    std::stable_sort(
        shares.begin(), shares.end(), [&](const ProcessShare& a, const ProcessShare& b) {
            return std::pair(a.growing, a.total[metric]) > std::pair(b.growing, b.total[metric]);
        });
    const std::size_t shown = std::min(shares.size(), view.most_rows);
    Table table({are_changes ? "change" : "total"}, "process");
    for (const ProcessShare& share : std::span(shares).first(shown)) {
        table.add(
            {are_changes ? view.change(share.total[metric]) : view.amount(share.total[metric])},
            (share.growing ? "[growing] " : "") +
                view.style.safe(describe_process(share.process, share.path)),
            view.style);
    }
    return "\n" + table.draw(view.style) +
           (shown < shares.size() ? fmt::format("... and {} more\n", shares.size() - shown) : "");
}

void write_shares(JsonWriter& json, const RankingView& view,
                  const std::vector<ProcessShare>& shares) {
    json.begin_array();
    for (const ProcessShare& share : shares) {
        json.begin_object()
            .field("pid", share.process.pid)
            .field("rank", share.process.rank)
            .field("total_bytes", share.total[Counter::live_bytes])
            .field("total", share.total[view.query.metric])
            .field("growing", known_if(shares.size() > 1, share.growing))
            .end();
    }
    json.end();
}

void write_totals(JsonWriter& json, const RankingView& view, const Ranking& ranking) {
    json.field("total_bytes", ranking.total[Counter::live_bytes])
        .field("total_blocks", known_if(view.knows_blocks, ranking.total[Counter::live_blocks]))
        .field("kind", name_of(view.kind))
        .field("by", grouping_name(view))
        .field("metric", metric_names()[index_of(view.query.metric)])
        .field("total", ranking.total[view.query.metric])
        .field("selected", ranking.selected[view.query.metric]);
}

void write_rows(JsonWriter& json, const RankingView& view, const std::vector<Row>& rows) {
    json.begin_array();
    for (const Row& row : shown_rows(view, rows)) {
        const Place place = common_place(place_of(view.table, row), view.query);
        write_place_fields(json.begin_object(), place);
        json.text_or_null("object", place.object)
            .text_or_null("address", place.function.empty() ? address_of(place) : "")
            .field("flat_bytes", row.flat[Counter::live_bytes])
            .field("cum_bytes", row.cumulative[Counter::live_bytes])
            .field("flat_blocks", known_if(view.knows_blocks, row.flat[Counter::live_blocks]))
            .field("cum_blocks", known_if(view.knows_blocks, row.cumulative[Counter::live_blocks]))
            .field("flat", row.flat[view.query.metric])
            .field("cum", row.cumulative[view.query.metric]);
        if (view.kind != profile::MemoryKind::heap) {
            json.field("kind", name_of(view.kind));
        }
        if (view.query.grouping == Grouping::stack) {
            write_stack(json.key("stack"), view.table.call_stack(row.stack));
        } else if (view.query.grouping == Grouping::cause) {
            json.text_or_null("via", via_of(view.table.call_stack(row.stack)));
        }
        json.end();
    }
    json.end();
}

}  // namespace heapscope::report
