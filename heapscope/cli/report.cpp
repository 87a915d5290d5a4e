#include "heapscope/cli/input_options.h"
#include "heapscope/cli/output.h"
#include "heapscope/cli/report_html.h"
#include "heapscope/report/growth/json.h"
#include "heapscope/report/growth/words.h"
#include "heapscope/report/overview.h"
#include "heapscope/report/process_json.h"
#include "heapscope/report/summary.h"

namespace heapscope::cli {
namespace {

/// `heapscope growth` lists the rest.
constexpr std::size_t growth_sites = 3;

bool lacks_series(const growth::MergedGrowth& growth) {
    return growth.lead().basis == growth::Basis::no_such_series;
}

class Report : public Command {
public:
    void declare(Options& options) override {
        declare_inputs(options, input_);
        declare_ignore(options, input_.rules);
        declare_series(options, query_.series,
                       "The snapshots that are the steps; a name or a glob [the longest series]");
        options.flag("--over-time", query_.by_time,
                     "Draw and judge by time, even if there are steps");
        declare_width(options, layout_.style);
        options.number("--height", layout_.height, 2, 200, "Rows of the graph [12]");
        options.number("--stacks", layout_.stacks, 0, UINT32_MAX, "Stacks to show [5]");
        declare_depth(options, layout_.style);
        options.flag("--json", json_, "Print JSON");
        html_.declare(options);
    }

    int run() override {
        if (query_.series && query_.by_time) {
            throw Error("--name and --over-time exclude each other");
        }
        if (json_ && html_.takes_stdout()) {
            throw Error("--json takes standard output; name a file for --html");
        }
        query_.resident_sites = layout_.stacks;
        analysis::Processes processes(input_);
        if (html_.write(processes, query_, layout_.style.callers) && !json_) {
            return exit_fine;
        }
        analysis::Overview overview(query_);
        growth::MergedGrowth growth(growth_sites);
        report::JsonWriter json;
        json.begin_object().key("processes").begin_array();
        processes.for_each([&](const analysis::CodeModel& code) { return part_of(code); },
                           [&](Part part) {
                               overview.add(std::move(part.overview));
                               growth.add(std::move(part.growth));
                               if (json_) {
                                   json.raw(part.json);
                               }
                               // Print each process at once, so that only one process's snapshots
                               // are in memory.
                               if (json_ && !lacks_series(growth)) {
                                   print(json.take());
                               }
                           });
        if (lacks_series(growth)) {
            throw Error(report::describe_missing_series(growth.lead()));
        }
        if (json_) {
            report::write_overview_fields(json.end(), overview, layout_);
            report::write_growth_fields(json.key("growth").begin_object(), growth);
            print(json.end().end().take());
        } else {
            print_text(overview, growth, processes.older_runs());
        }
        return exit_fine;
    }

private:
    struct Part {
        analysis::OverviewPart overview;
        growth::Growth growth;
        std::string json;
    };

    Part part_of(const analysis::CodeModel& code) const {
        Part part{{code, query_},
                  growth::analyse(code, {.series = query_.series,
                                         .over_time = query_.by_time,
                                         .max_sites = growth_sites})};
        if (json_) {
            part.json = report::process_json(code.profile(), part.overview.summary);
        }
        return part;
    }

    void print_text(const analysis::Overview& overview, const growth::MergedGrowth& growth,
                    std::size_t older_runs) const {
        print(report::describe_processes(overview, layout_.style));
        print(report::growth_line(growth, layout_.style));
        if (older_runs > 0) {
            const std::string runs = report::count_of(older_runs, "older run");
            print(report::summary_line("Left out", runs + "; see --all-runs", layout_.style));
        }
        for (const std::string& section : {report::describe_rising_causes(growth, layout_.style),
                                           report::draw_overview_graph(overview, layout_),
                                           report::draw_resident_graph(overview, layout_),
                                           report::describe_peak_stacks(overview, layout_),
                                           report::describe_residency(overview, layout_)}) {
            print(section.empty() ? "" : "\n" + section);
        }
    }

    analysis::Inputs input_;
    HtmlArguments html_;
    analysis::OverviewQuery query_;
    report::OverviewLayout layout_{output_style()};
    bool json_ = false;
};

const Registration registration({"report",
                                 "Print a summary, a graph, what grows and the largest stacks",
                                 "heapscope report\n"
                                 "heapscope report results/ --rank 3 --width 120"},
                                make<Report>);

}  // namespace
}  // namespace heapscope::cli
