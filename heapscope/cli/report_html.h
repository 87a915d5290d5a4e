// `report --html`.
#pragma once

#include "heapscope/analysis/overview.h"
#include "heapscope/cli/input_options.h"

namespace heapscope::cli {

class HtmlArguments {
public:
    void declare(Options& options);

    bool takes_stdout() const { return path_ == "-"; }

    /// Writes the page and returns true, if `--html` was given.
    bool write(analysis::Processes& processes, const analysis::OverviewQuery& query,
               std::size_t callers) const;

private:
    void write_page(const std::string& path, analysis::Processes& processes,
                    const analysis::OverviewQuery& query, std::size_t callers) const;

    std::optional<std::string> path_;
    std::vector<std::string> source_folders_;
    bool without_source_ = false;
};

}  // namespace heapscope::cli
