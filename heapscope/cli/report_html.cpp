#include "heapscope/cli/report_html.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include "config.h"
#include "heapscope/cli/output.h"
#include "heapscope/cli/output_file.h"
#include "heapscope/report/growth/words.h"
#include "heapscope/report/html/page.h"
#include "heapscope/report/selection.h"

namespace heapscope::cli {
namespace {

struct stat status_of(const std::string& path) {
    struct stat status {};
    stat(path.c_str(), &status);
    return status;
}

/// `report --html sim.hsp` reads like a request to show that profile, and must not destroy it.
void refuse_profile(const std::string& path) {
    if (path == "-" || !S_ISREG(status_of(path).st_mode)) {
        return;
    }
    try {
        profile::find_inputs({path});
    } catch (const Error&) {
        return;
    }
    throw Error(
        fmt::format("{0} is a profile, and --html names the page to write: "
                    "try `heapscope report --html report.html {0}`",
                    path));
}

/// Each input's part of their total size, by path.
[[maybe_unused]] std::map<std::string, double> shares_of(const analysis::Processes& processes) {
    std::map<std::string, double> shares;
    double total = 0;
    for (const profile::Input& input : processes.inputs()) {
        const auto size = input.contents ? static_cast<double>(input.contents->size())
                                         : static_cast<double>(status_of(input.path).st_size);
        total += shares[input.path] = size + 1;
    }
    for (auto& [path, share] : shares) {
        share /= total;
    }
    return shares;
}

}  // namespace

void HtmlArguments::declare(Options& options) {
    options.text("--html", path_, "FILE", "Write the HTML report instead of text");
    options.texts("--source-dir", source_folders_, "FOLDER",
                  "With --html: also look for source files here");
    options.flag("--no-source", without_source_, "With --html: put no source lines in the page");
}

bool HtmlArguments::write(analysis::Processes& processes, const analysis::OverviewQuery& query,
                          std::size_t callers) const {
    if (!path_) {
        if (without_source_ || !source_folders_.empty()) {
            throw Error("--source-dir and --no-source need --html");
        }
        return false;
    }
    for (const std::string& folder : source_folders_) {
        if (!S_ISDIR(status_of(folder).st_mode)) {
            throw Error(fmt::format("--source-dir: {} is not a folder", folder));
        }
    }
    refuse_profile(*path_);
    write_page(*path_, processes, query, callers);
    return true;
}

#ifdef HAVE_CHARTJS

void HtmlArguments::write_page(const std::string& path, analysis::Processes& processes,
                               const analysis::OverviewQuery& query, std::size_t callers) const {
    using report::html::PagePart;
    OutputFile file(path, processes.paths());
    report::html::PageOptions options{query, !without_source_, source_folders_, callers,
                                      report::describe_filters(processes.request())};
    for (const profile::Lack& lack : processes.lacks()) {
        options.filters.push_back("Warning: " + lack.message + ".");
    }
    const std::map<std::string, double> shares = shares_of(processes);
    report::html::Page page(options);
    processes.for_each(
        [&](const analysis::CodeModel& code) {
            const auto share = shares.find(code.profile().path);
            return PagePart(code, options, share == shares.end() ? 1 : share->second);
        },
        [&](PagePart part) { page.add(std::move(part)); });
    if (page.lead().basis == growth::Basis::no_such_series) {
        throw Error(report::describe_missing_series(page.lead()));
    }
    const std::string html = page.render();
    file.write(html);
    file.commit();
    if (const std::size_t older = processes.older_runs(); older > 0) {
        warn(fmt::format("left out {}; see --all-runs", report::count_of(older, "older run")));
    }
    if (path != "-") {
        warn(fmt::format("wrote {} ({})", path,
                         report::format_size(static_cast<std::int64_t>(html.size()))));
    }
}

#else

void HtmlArguments::write_page(const std::string&, analysis::Processes&,
                               const analysis::OverviewQuery&, std::size_t) const {
    throw Error(
        "this heapscope was built without the HTML report, which needs Chart.js (on Debian: "
        "libjs-chart.js)");
}

#endif

}  // namespace heapscope::cli
