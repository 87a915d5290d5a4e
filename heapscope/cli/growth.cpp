#include "heapscope/report/growth.h"

#include "heapscope/cli/input.h"
#include "heapscope/cli/output.h"

namespace heapscope::cli {
namespace {

class Growth : public Command {
public:
    void declare(Options& options) override {
        input_.declare(options);
        options.text("--name", options_.series, "SERIES",
                     "The series of snapshots to judge [the longest]; '' is the unnamed one");
        options.flag("--over-time", options_.over_time,
                     "Judge all snapshots by time, even if some were requested");
        options.size("--limit", options_.limit, "Say when the whole heap reaches this size");
        options.number("-n,--top", top_, 1, 100'000'000,
                       "How many sites to list [10; 1000 with --json]");
        options.flag("--json", json_, "Print JSON");
        declare_width(options, style_);
    }

    int run() override {
        if (options_.series && options_.over_time) {
            throw Error("--name and --over-time exclude each other");
        }
        options_.alloc_fns = input_.alloc_fns;
        options_.max_sites = top_ != 0 ? top_ : default_top();
        growth::MergedGrowth merged(options_.max_sites);
        Processes(input_).for_each(
            [&](const profile::Profile& profile) { return growth::analyse(profile, options_); },
            [&](growth::Growth growth) { merged.add(std::move(growth)); });
        if (merged.lead().basis == growth::Basis::no_such_series) {
            throw Error(report::describe_missing_series(merged.lead()));
        }
        for (const profile::Note& reason : merged.lead().reasons) {
            warn("warning: " + reason.message);
        }
        if (json_) {
            report::JsonWriter json;
            report::write_growth_fields(json.begin_object(), merged);
            print(json.end().take());
        } else {
            print(report::growth_section(merged, style_));
        }
        return exit_fine;
    }

private:
    std::size_t default_top() const { return json_ ? 1000 : 10; }

    InputArguments input_;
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
