// The HTML report: one file, gathered one process at a time.
#pragma once

#include "heapscope/report/html/process_data.h"

namespace heapscope::report::html {

struct PageOptions {
    analysis::OverviewQuery query;
    bool with_source = true;
    std::vector<std::string> source_folders;
    std::size_t callers = 0;           ///< how many to show below a line
    std::vector<std::string> filters;  ///< sentences on what was left out
};

/// One process's part. Several can be made at once.
struct PagePart {
    /// `share` is the process's part of the run's data, from 0 to 1.
    PagePart(const analysis::CodeModel& code, const PageOptions& options, double share);

    analysis::OverviewPart overview;
    growth::Growth growth;
    ProcessData data;
};

class Page {
public:
    explicit Page(const PageOptions& options);

    void add(PagePart part);

    // `add` must have been called before these two.
    const growth::Summary& lead() const { return growth_.lead(); }
    std::string render();

private:
    struct Process {
        std::string packed;  ///< empty if there was no room for it
        std::vector<analysis::PlotPoint> curve;
    };

    void drop_details_beyond(std::size_t room);
    void write_process(JsonWriter& json, std::size_t number) const;
    std::string run_json();
    std::string plain_text() const;

    PageOptions options_;
    analysis::Overview overview_;
    growth::MergedGrowth growth_{Answer::most_sites};
    LargestProcesses largest_processes_;
    Sources sources_;
    std::vector<Process> processes_;
};

}  // namespace heapscope::report::html
