#include "heapscope/report/html/page.h"

#include <algorithm>
#include <numeric>

#include "heapscope/report/growth/text.h"
#include "heapscope/report/html/document.h"
#include "heapscope/report/html/thinning.h"
#include "heapscope/report/html/writing.h"
#include "heapscope/report/overview.h"
#include "heapscope/report/stacks.h"
#include "heapscope/report/summary.h"

namespace heapscope::report::html {
namespace {

constexpr std::size_t most_page_bytes = 9'500'000;
/// The bytes that are divided among the processes in proportion to their files' sizes. The rest of
/// the page is for the small processes' minimum, source excerpts and scripts.
constexpr double shared_room = 6'000'000;
constexpr std::size_t least_room = 32'000;
constexpr std::size_t sparkline_points = 40;
constexpr std::size_t graph_points = 1'000;
constexpr std::size_t most_title_columns = 300;

std::string title_of(std::string_view text) {
    return clip_end(plain(text), most_title_columns);
}

void write_graph(JsonWriter& json, const analysis::Overview::Graph& graph) {
    const analysis::Plot& plot = graph.plot;
    json.begin_object()
        .field("axis", plot.axis == analysis::Axis::step   ? "step"
                       : plot.axis == analysis::Axis::time ? "time"
                                                           : "wall")
        .field("series", plain(plot.series))
        .field("timeUnit", plot.time_unit)
        .field("subject", plot.subject)
        .field("processes", graph.processes)
        .field("process", graph.process);
    json.key("layers").begin_array();
    for (const analysis::PlotLayer& layer : plot.layers) {
        json.begin_object().field("label", layer.label);
        write_curve(json.key("points"), layer.points, graph_points);
        json.end();
    }
    json.end().end();
}

}  // namespace

PagePart::PagePart(const analysis::CodeModel& code, const PageOptions& options, double share)
    : overview(code, options.query),
      growth(growth::analyse(code, {.series = options.query.series,
                                    .over_time = options.query.by_time,
                                    .max_sites = Answer::most_sites})) {
    growth::MergedGrowth alone(Answer::most_sites);
    alone.add(growth);
    const Answer answer(alone, {overview.stacks, overview.outside_heap, {&overview.residency, 1}},
                        options.callers);
    data = reduce_process(code, overview.summary, answer, options.query.series,
                          std::max(least_room, static_cast<std::size_t>(share * shared_room)));
    data.lines.insert(data.lines.begin(), answer.lines.begin(), answer.lines.end());
}

Page::Page(const PageOptions& options)
    : options_(options), overview_(options.query), sources_(options.source_folders) {}

void Page::add(PagePart part) {
    if (options_.with_source) {
        sources_.add_while_room(part.data.lines, part.overview.summary.process);
    }
    largest_processes_.add(part.overview.stacks, processes_.size());
    processes_.push_back({std::move(part.data.packed)});
    if (const auto& layers = part.overview.plot.layers; !layers.empty()) {
        processes_.back().curve = thinned(layers.front().points, sparkline_points);
    }
    overview_.add(std::move(part.overview));
    growth_.add(std::move(part.growth));
}

/// The fastest growing processes keep their details, and then the largest.
void Page::drop_details_beyond(std::size_t room) {
    const auto weight = [&](std::size_t number) {
        const growth::Summary& process = growth_.processes()[number];
        return std::pair(growth_.counts(process) ? process.total_rate() : 0,
                         overview_.processes()[number].peak_bytes().value_or(0));
    };
    std::vector<std::size_t> order(processes_.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](std::size_t a, std::size_t b) { return weight(a) > weight(b); });
    for (const std::size_t number : order) {
        std::string& packed = processes_[number].packed;
        const std::size_t size = data_element(number, packed).size();
        if (size > room && number != order.front()) {
            packed.clear();
        } else {
            room -= std::min(room, size);
        }
    }
}

void Page::write_process(JsonWriter& json, std::size_t number) const {
    const analysis::Summary& summary = overview_.processes()[number];
    const growth::Summary& growth = growth_.processes()[number];
    const auto if_recorded = [&](std::optional<std::int64_t> bytes) {
        return summary.recorded ? bytes : std::nullopt;
    };
    json.begin_object()
        .field("name", title_of(describe_process(summary.process, summary.path)))
        .field("command", title_of(summary.process.title.empty() ? summary.process.command
                                                                 : summary.process.title))
        .field("host", title_of(summary.process.host))
        .field("rank", summary.process.rank)
        .field("recorded", summary.recorded)
        .field("ending", ending_of(summary))
        .field("attached", !summary.has.whole_heap)
        .field("peak", if_recorded(summary.peak_bytes()))
        .field("peakIsExact", summary.peak_is_exact)
        .field("final", if_recorded(summary.final_bytes()))
        .field("residentPeak", summary.resident_peak)
        .field("counts", growth_.counts(growth))
        .field("rate", growth.total_rate());
    write_verdict_fields(json, growth);
    write_column(json, "warnings", summary.notes,
                 [](const profile::Note& note) { return plain(note.message); });
    write_curve(json.key("curve"), processes_[number].curve, sparkline_points);
    json.end();
}

std::string Page::run_json() {
    JsonWriter json;
    json.begin_object()
        .field("byTime", options_.query.by_time)
        .field("withSource", options_.with_source);
    write_column(json, "filters", options_.filters, plain);
    if (processes_.size() > 1) {
        const Answer answer(growth_,
                            {overview_.stacks(), overview_.outside_heap(), overview_.residencies()},
                            options_.callers, largest_processes_);
        for (std::size_t i = 0; options_.with_source && i < answer.lines.size(); ++i) {
            sources_.add(answer.lines[i], growth_.lead().process);
        }
        json.key("answer").raw(answer.json);
        write_graph(json.key("graph"), overview_.graph());
        write_graph(json.key("residentGraph"), overview_.resident_graph());
    }
    sources_.write_fields(json);
    json.key("processes").begin_array();
    for (std::size_t number = 0; number < processes_.size(); ++number) {
        write_process(json, number);
    }
    return json.end().end().take();
}

std::string Page::plain_text() const {
    const OverviewLayout layout{{.width = 100, .callers = options_.callers}};
    std::string text;
    for (const std::string& filter : options_.filters) {
        text += layout.style.paragraph(filter);
    }
    text += growth_section(growth_, layout.style);
    for (const std::string& section :
         {describe_processes(overview_, layout.style), draw_overview_graph(overview_, layout),
          draw_resident_graph(overview_, layout), describe_peak_stacks(overview_, layout),
          describe_residency(overview_, layout)}) {
        text += section.empty() ? "" : '\n' + section;
    }
    return text;
}

std::string Page::render() {
    Document document{.title = title_of(lead().process.command),
                      .plain_text = plain_text(),
                      .data = data_element(std::nullopt, pack(run_json()))};
    drop_details_beyond(most_page_bytes - std::min(most_page_bytes, document.html().size()));
    for (std::size_t number = 0; number < processes_.size(); ++number) {
        if (!processes_[number].packed.empty()) {
            document.data += data_element(number, processes_[number].packed);
        }
    }
    return document.html();
}

}  // namespace heapscope::report::html
