// The exports of one moment or one difference, from the same selection as `top` and `diff`.
#include "config.h"
#include "heapscope/cli/export_formats.h"
#include "heapscope/cli/output_file.h"
#include "heapscope/profile/error.h"
#include "heapscope/report/export/callgrind.h"
#include "heapscope/report/export/csv.h"
#include "heapscope/report/export/folded.h"
#include "heapscope/report/export/pprof.h"
#include "heapscope/report/ranking.h"
#include "heapscope/report/selection.h"

namespace heapscope::cli {
namespace {

namespace exports = report::exports;
using analysis::Selection;
using profile::Counter;

Selection select(const ExportRequest& request, Counter metric) {
    const analysis::StackSelector selector{
        .input = request.input,
        .metric = metric,
        .kind = request.kind.value_or(profile::MemoryKind::heap)};
    if (request.baseline) {
        return selector.between_runs(*request.baseline, request.from ? request.from : request.at,
                                     request.input.paths, request.to ? request.to : request.at);
    }
    return request.is_difference() ? selector.between_snapshots(request.from, request.to)
                                   : selector.at(request.at);
}

void export_stacks(const ExportRequest& request, std::string (*encode)(const exports::StackView&)) {
    OutputFile file(request.output, input_files(request));
    const analysis::RankingQuery query{
        .grouping = request.by.value_or(analysis::Grouping::function),
        .metric = request.metric.value_or(Counter::live_bytes),
        .runtime_frames = request.runtime_frames,
        .by_short_names = request.short_names};
    const Selection selection = select(request, query.metric);
    const std::string when = report::describe_when(selection.when);
    std::string title =
        request.is_difference()
            ? "the change from " + report::describe_when(selection.when_before) + " to " + when
            : when;
    if (selection.kind != profile::MemoryKind::heap) {
        title = std::string(report::kind_title(selection.kind)) + ", outside the heap: " + title;
    }
    file.write(encode({selection.table, query, request.is_difference(), !selection.has.block_counts,
                       title, selection.kind}));
    file.commit();
}

void export_csv_timeline(const ExportRequest& request) {
    analysis::Processes processes(request.input);
    OutputFile file(request.output, input_files(request));
    // Held back, so that a pipe gets nothing from an input that cannot be read.
    std::string header = exports::csv_timeline_header();
    const auto rows_of = [](const analysis::CodeModel& code) {
        return exports::csv_timeline_rows(code.profile());
    };
    processes.for_each(rows_of, [&](const std::string& rows) {
        file.write(header);
        file.write(rows);
        header.clear();
    });
    file.commit();
}

}  // namespace

void export_callgrind(const ExportRequest& request) {
    export_stacks(request, exports::to_callgrind);
}

void export_folded(const ExportRequest& request) {
    if (request.by > analysis::Grouping::line) {
        throw Error("the frames of --format folded are --by function or --by line");
    }
    export_stacks(request, exports::to_folded);
}

void export_csv(const ExportRequest& request) {
    if (request.by || request.at || request.is_difference() || request.shapes_stacks()) {
        export_stacks(request, exports::to_csv_table);
    } else {
        export_csv_timeline(request);
    }
}

#ifdef HAVE_PROTOZERO
void export_pprof(const ExportRequest& request) {
    export_stacks(request, exports::to_pprof);
}
#endif

}  // namespace heapscope::cli
