// What `export` does for each format: load the inputs, and write the file whole or not at all.
#pragma once

#include "heapscope/analysis/ranking.h"
#include "heapscope/cli/input_options.h"

namespace heapscope::cli {

struct ExportRequest {
    analysis::Inputs input;
    std::string output = "-";

    std::optional<std::string> at;
    std::optional<std::string> from;
    std::optional<std::string> to;
    std::optional<std::string> baseline;

    std::optional<analysis::Grouping> by;
    std::optional<profile::Counter> metric;
    std::optional<profile::MemoryKind> kind;
    bool runtime_frames = false;
    bool short_names = false;

    /// As the profiler spells them: `--threshold=0.5`.
    std::vector<std::string> massif_options;

    bool is_difference() const { return from || to || baseline; }
    bool shapes_stacks() const { return metric || kind || runtime_frames || short_names; }
};

void export_massif(const ExportRequest& request);
void export_callgrind(const ExportRequest& request);
void export_folded(const ExportRequest& request);
void export_csv(const ExportRequest& request);
/// These two exist only if their library does.
void export_pprof(const ExportRequest& request);
void export_sqlite(const ExportRequest& request);

/// Whether `path` names a folder that exists.
bool is_folder(const std::string& path);
/// The files that the output may not replace, including those that `--pid` or `--rank` pass over.
std::vector<std::string> input_files(const ExportRequest& request);

}  // namespace heapscope::cli
