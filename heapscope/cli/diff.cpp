#include <fmt/format.h>

#include "heapscope/cli/output.h"
#include "heapscope/cli/ranking_options.h"
#include "heapscope/report/selection.h"
#include "heapscope/report/summary.h"

namespace heapscope::cli {
namespace {

using analysis::Selection;

class Diff : public Command {
public:
    void declare(Options& options) override {
        options.text(
            "--from", from_, "SEL",
            "An index, first, last, peak, final, a duration or a snapshot's name [first; of two "
            "inputs, the first one's peak]");
        options.text("--to", to_, "SEL",
                     "The same [last; of two inputs, the second one's peak]. With neither option, "
                     "steps go before other snapshots");
        options.text("--at", at_, "SEL", "With two inputs, the snapshot of both");
        arguments_.declare(options);
    }

    int run() override {
        arguments_.settle();
        const Selection selection = compare();
        if (arguments_.json) {
            report::JsonWriter json;
            arguments_.write_fields(json.begin_object(), selection);
            print(json.end().take());
            return exit_fine;
        }
        std::string rest;
        for (const Selection& outside : selection.outside_heap) {
            rest += arguments_.has_content(outside) ? "\n" + describe(outside, "") : "";
        }
        const std::string levels =
            report::describe_level_changes(selection, arguments_.view(selection).style);
        rest += levels.empty() ? "" : "\n" + levels;
        print(describe(selection,
                       rest.empty() ? "Nothing changed.\n" : "The heap did not change.\n") +
              rest);
        return exit_fine;
    }

private:
    std::string describe(const Selection& selection, const std::string& if_unchanged) const {
        const analysis::Ranking ranking = arguments_.rank(selection);
        const report::RankingView view = arguments_.view(selection);
        const profile::Counter metric = arguments_.query().metric;
        const std::int64_t before = ranking.total_before[metric];
        const auto line = [&](std::string_view label, std::int64_t amount,
                              const analysis::When& when) {
            return report::summary_line(
                label, fmt::format("{} at {}", view.amount(amount), report::describe_when(when)),
                view.style);
        };
        const std::string table =
            ranking.rows.empty() ? if_unchanged : report::draw_diff(view, ranking);
        return view.style.heading(fmt::format("{}: {}",
                                              report::metric_title(metric, selection.kind),
                                              view.change(ranking.total[metric]))) +
               line("From", before, selection.when_before) +
               line("To", before + ranking.total[metric], selection.when) +
               arguments_.caveats(selection, ranking) +
               report::draw_shares(view, selection.processes, true) + (table.empty() ? "" : "\n") +
               table;
    }

    Selection compare() const {
        const std::vector<std::string>& paths = arguments_.input.paths;
        if (paths.size() == 2) {
            return arguments_.selector().between_runs(paths[0], from_ ? from_ : at_, {paths[1]},
                                                      to_ ? to_ : at_);
        }
        if (at_) {
            throw Error("--at needs two inputs, OLD and NEW; within one, use --from and --to");
        }
        if (paths.size() > 2 && !from_ && !to_) {
            throw Error("give two inputs, OLD and NEW, or choose snapshots with --from and --to");
        }
        return arguments_.selector().between_snapshots(from_, to_);
    }

    RankingArguments arguments_;
    std::optional<std::string> from_;
    std::optional<std::string> to_;
    std::optional<std::string> at_;
};

const Registration registration({"diff", "Show what changed between two snapshots or two runs",
                                 "heapscope diff heapscope.4711.hsp --from warm --to last\n"
                                 "heapscope diff before/ after/ --by line"},
                                make<Diff>);

}  // namespace
}  // namespace heapscope::cli
