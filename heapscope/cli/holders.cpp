#include "heapscope/cli/input_options.h"
#include "heapscope/cli/output.h"
#include "heapscope/report/inspections/holders_json.h"
#include "heapscope/report/inspections/holders_text.h"

namespace heapscope::cli {
namespace {

class Holders : public Command {
public:
    void declare(Options& options) override {
        declare_inspection(options, query_.at);
        declare_inputs(options, input_);
        declare_ignore(options, input_.rules);
        rows_.declare(options, "Lines to list");
        options.flag("--all", layout_.shows_all,
                     "Show every holder of a line and every step of its path, and keep threads "
                     "apart");
        declare_line_style(options, layout_.style);
        options.flag("--json", json_, "Print JSON");
    }

    int run() override {
        query_.most_lines = rows_.most(json_);
        query_.threads =
            json_ || layout_.shows_all ? analysis::Threads::apart : analysis::Threads::joined;
        const std::vector<analysis::HeldLines> processes = analysis::Processes(input_).collect(
            [&](const analysis::CodeModel& code) { return held_lines_of(code, query_); });
        if (json_) {
            report::JsonWriter json;
            report::write_holders(json, processes);
            print(json.take());
        } else {
            print(report::holders_section(processes, layout_));
        }
        return exit_fine;
    }

private:
    analysis::Inputs input_;
    analysis::HoldersQuery query_;
    report::HoldersLayout layout_{output_style()};
    RowLimit rows_{10};
    bool json_ = false;
};

const Registration registration({"holders",
                                 "Show which variables hold each line's blocks, and what is lost",
                                 "heapscope run --native --inspect=yes ./sim && heapscope holders\n"
                                 "heapscope holders --at inspection:0 --all"},
                                make<Holders>);

}  // namespace
}  // namespace heapscope::cli
