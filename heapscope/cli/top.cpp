#include <fmt/format.h>

#include "heapscope/cli/output.h"
#include "heapscope/cli/ranking_options.h"
#include "heapscope/report/selection.h"

namespace heapscope::cli {
namespace {

using analysis::Selection;

class Top : public Command {
public:
    void declare(Options& options) override {
        options.text("--at", at_, "SEL",
                     "An index, first, last, peak, final or a snapshot's name [peak; final for the "
                     "metrics that add up over the run]");
        options.text("--function", function_, "FN",
                     "Show the callers and callees of this function");
        arguments_.declare(options);
    }

    int run() override {
        const Selection selection = arguments_.selector().at(at_);
        const analysis::Ranking ranking = arguments_.rank(selection);
        const report::RankingView view = arguments_.view(selection);
        const auto neighbours = find_neighbours(selection);
        if (arguments_.json) {
            print(to_json(selection, view, ranking, neighbours));
            return exit_fine;
        }
        const profile::Counter metric = arguments_.query().metric;
        const std::string table = neighbours ? report::draw_neighbours(view, *neighbours, function_)
                                             : report::draw_top(view, ranking);
        print(view.style.heading(fmt::format("{} {} {}: {}", report::metric_title(metric),
                                             analysis::counts_events(metric) ? "up to" : "at",
                                             view.style.safe(report::describe_when(selection.when)),
                                             view.amount(ranking.total[metric]))));
        print(arguments_.caveats(selection, ranking) +
              report::draw_shares(view, selection.processes, false) + (table.empty() ? "" : "\n") +
              table);
        return exit_fine;
    }

private:
    std::optional<analysis::Neighbours> find_neighbours(const Selection& selection) const {
        if (function_.empty()) {
            return std::nullopt;
        }
        if (arguments_.query().is_flat()) {
            throw Error("--function does not go with --by stack or --by cause; use --focus");
        }
        analysis::Neighbours neighbours =
            analysis::neighbours_of(selection.table, arguments_.query(), function_);
        if (neighbours.cumulative == profile::Counters{}) {
            throw Error(
                fmt::format("no stack here passes through a function '{0}'; for a part of a "
                            "name, write '*{0}*'",
                            function_));
        }
        return neighbours;
    }

    static std::string to_json(const Selection& selection, const report::RankingView& view,
                               const analysis::Ranking& ranking,
                               const std::optional<analysis::Neighbours>& neighbours) {
        report::JsonWriter json;
        report::write_totals(json.begin_object(), view, ranking);
        report::write_rows(json.key("rows"), view, ranking.rows);
        report::write_shares(json.key("processes"), view, selection.processes);
        if (neighbours) {
            report::write_rows(json.key("callers"), view, neighbours->callers);
            report::write_rows(json.key("callees"), view, neighbours->callees);
        }
        return json.end().take();
    }

    RankingArguments arguments_;
    std::optional<std::string> at_;
    std::string function_;
};

const Registration registration({"top", "List the functions that hold or allocate the most",
                                 "heapscope top\n"
                                 "heapscope top --at final --by line --focus 'Mesh::*'\n"
                                 "heapscope top --metric temporary --function parse"},
                                make<Top>);

}  // namespace
}  // namespace heapscope::cli
