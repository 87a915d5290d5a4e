#include <fmt/format.h>

#include "heapscope/cli/output.h"
#include "heapscope/cli/ranking_options.h"
#include "heapscope/report/inspections/holders_json.h"
#include "heapscope/report/inspections/holders_text.h"
#include "heapscope/report/selection.h"
#include "heapscope/report/summary.h"

namespace heapscope::cli {
namespace {

using analysis::Selection;

class Top : public Command {
public:
    void declare(Options& options) override {
        options.text("--at", at_, "SEL",
                     "An index, first, last, peak, final, a duration or a snapshot's name [peak; "
                     "final for the "
                     "metrics that add up over the run]. With --by root, an inspection as in "
                     "`heapscope holders`");
        options.text("--function", function_, "FN",
                     "Show the callers and callees of this function");
        arguments_.declare(options, true);
    }

    int run() override {
        arguments_.settle();
        if (arguments_.is_by_root()) {
            print(describe_roots());
            return exit_fine;
        }
        const Selection selection = arguments_.selector().at(at_);
        const auto neighbours = find_neighbours(selection);
        if (arguments_.json) {
            print(to_json(selection, neighbours));
            return exit_fine;
        }
        print(describe(selection, neighbours));
        if (neighbours) {
            return exit_fine;
        }
        for (const Selection& outside : selection.outside_heap) {
            print(arguments_.has_content(outside) ? "\n" + describe(outside, std::nullopt) : "");
        }
        if (selection.reserved && selection.reserved->bytes != 0) {
            const std::string amount = report::format_size(selection.reserved->bytes);
            print("\n" + report::wrap("", report::describe_reserved(amount),
                                      arguments_.view(selection).style.width));
        }
        return exit_fine;
    }

private:
    std::string describe_roots() const {
        if (const std::string_view option =
                function_.empty() ? arguments_.option_for_stacks() : "--function";
            !option.empty()) {
            throw Error(fmt::format(
                "{} does not go with --by root, which ranks the whole heap's live bytes; for what "
                "holds one line's blocks, see `heapscope holders`",
                option));
        }
        const std::vector<analysis::RootRanking> processes =
            analysis::Processes(arguments_.input).collect([&](const analysis::CodeModel& code) {
                return rank_roots(code, at_);
            });
        const analysis::RootRanking ranking = sum_of(
            processes, arguments_.json ? analysis::Threads::apart : analysis::Threads::joined);
        if (!arguments_.json) {
            return report::roots_section(ranking, arguments_.most_rows(), arguments_.style());
        }
        report::JsonWriter json;
        report::write_roots(json, ranking, arguments_.most_rows());
        return json.take();
    }

    std::string describe(const Selection& selection,
                         const std::optional<analysis::Neighbours>& neighbours) const {
        const analysis::Ranking ranking = arguments_.rank(selection);
        const report::RankingView view = arguments_.view(selection);
        const profile::Counter metric = arguments_.query().metric;
        const std::string table = neighbours ? report::draw_neighbours(view, *neighbours, function_)
                                             : report::draw_top(view, ranking);
        return view.style.heading(
                   fmt::format("{} {} {}: {}", report::metric_title(metric, selection.kind),
                               analysis::counts_events(metric) ? "up to" : "at",
                               view.style.safe(report::describe_when(selection.when)),
                               view.amount(ranking.total[metric]))) +
               arguments_.caveats(selection, ranking) +
               report::draw_shares(view, selection.processes, false) + (table.empty() ? "" : "\n") +
               table;
    }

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

    std::string to_json(const Selection& selection,
                        const std::optional<analysis::Neighbours>& neighbours) const {
        const report::RankingView view = arguments_.view(selection);
        report::JsonWriter json;
        arguments_.write_fields(json.begin_object(), selection);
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
                                 "heapscope top --metric temporary --function parse\n"
                                 "heapscope top --by root"},
                                make<Top>);

}  // namespace
}  // namespace heapscope::cli
