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
        options.text("--from", from_, "SEL",
                     "An index, first, last, peak, final or a snapshot's name [first; of two "
                     "inputs, the first one's peak]");
        options.text("--to", to_, "SEL",
                     "The same [last; of two inputs, the second one's peak]. With neither option, "
                     "steps go before other snapshots");
        options.text("--at", at_, "SEL", "With two inputs, the snapshot of both");
        arguments_.declare(options);
    }

    int run() override {
        const Selection selection = compare();
        const analysis::Ranking ranking = arguments_.rank(selection);
        const report::RankingView view = arguments_.view(selection);
        const profile::Counter metric = arguments_.query().metric;
        profile::Counters after = ranking.total_before;
        after += ranking.total;
        if (arguments_.json) {
            report::JsonWriter json;
            report::write_totals(json.begin_object(), view, ranking);
            json.field("from_bytes", ranking.total_before[profile::Counter::live_bytes])
                .field("to_bytes", after[profile::Counter::live_bytes]);
            report::write_rows(json.key("rows"), view, ranking.rows);
            report::write_shares(json.key("processes"), view, selection.processes);
            print(json.end().take());
            return exit_fine;
        }
        const auto line = [&](std::string_view label, std::int64_t amount,
                              const analysis::When& when) {
            print(report::summary_line(
                label, fmt::format("{} at {}", view.amount(amount), report::describe_when(when)),
                view.style));
        };
        print(view.style.heading(fmt::format("{}: {}", report::metric_title(metric),
                                             view.change(ranking.total[metric]))));
        line("From", ranking.total_before[metric], selection.when_before);
        line("To", after[metric], selection.when);
        print(arguments_.caveats(selection, ranking) +
              report::draw_shares(view, selection.processes, true) + "\n");
        print(ranking.rows.empty() ? "Nothing changed.\n" : report::draw_diff(view, ranking));
        return exit_fine;
    }

private:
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
