#include "heapscope/cli/input_options.h"
#include "heapscope/cli/output.h"
#include "heapscope/report/growth/json.h"
#include "heapscope/report/growth/text.h"
#include "heapscope/report/growth/words.h"

namespace heapscope::cli {
namespace {

class Growth : public Command {
public:
    void declare(Options& options) override {
        declare_inputs(options, input_);
        declare_ignore(options, input_.rules);
        declare_series(
            options, options_.series,
            "The series of snapshots to judge; a name or a glob [the longest]; '' is the "
            "unnamed one");
        options.flag("--over-time", options_.over_time,
                     "Judge all snapshots by time, even if some were requested");
        declare_range(options, options_);
        options.size("--limit", options_.limit,
                     "Say when the whole heap, or other memory that grows, reaches this size");
        options.number("-n,--top", top_, 1, 100'000'000,
                       "How many causes to list [10; with --json, every cause and 1000 sites]");
        options.flag("--json", json_, "Print JSON");
        declare_depth(options, style_);
        declare_width(options, style_);
    }

    int run() override {
        if (options_.series && options_.over_time) {
            throw Error("--name and --over-time exclude each other");
        }
        options_.max_sites = top_ != 0 ? top_ : default_top();
        growth::MergedGrowth merged(options_.max_sites);
        analysis::Processes(input_).for_each(
            [&](const analysis::CodeModel& code) { return growth::analyse(code, options_); },
            [&](growth::Growth growth) { merged.add(std::move(growth)); });
        if (merged.lead().basis == growth::Basis::no_such_series) {
            throw Error(report::describe_missing_series(merged.lead()));
        }
        for (const profile::Note& reason : merged.lead().reasons) {
            warn("warning: " + reason.message);
        }
        if (json_) {
            report::JsonWriter json;
            report::write_growth_fields(json.begin_object(), merged, top_ != 0 ? top_ : SIZE_MAX);
            print(json.end().take());
        } else {
            print(report::growth_section(merged, style_));
        }
        return exit_fine;
    }

private:
    std::size_t default_top() const { return json_ ? 1000 : 10; }

    analysis::Inputs input_;
    growth::Options options_;
    std::size_t top_ = 0;
    bool json_ = false;
    report::Style style_ = output_style();
};

const Registration registration(
    {"growth", "Name the lines whose memory grows from step to step",
     "heapscope growth\nheapscope growth --name step --limit 64G sim.hsp"},
    make<Growth>);

}  // namespace
}  // namespace heapscope::cli
