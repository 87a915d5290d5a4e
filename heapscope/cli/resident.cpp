#include "heapscope/cli/input_options.h"
#include "heapscope/cli/output.h"
#include "heapscope/report/inspections/resident_json.h"
#include "heapscope/report/inspections/resident_text.h"

namespace heapscope::cli {
namespace {

class Resident : public Command {
public:
    void declare(Options& options) override {
        declare_inspection(options, query_.at);
        declare_inputs(options, input_);
        declare_ignore(options, input_.rules);
        rows_.declare(options, "Lines to list");
        declare_line_style(options, style_);
        options.flag("--json", json_, "Print JSON");
    }

    int run() override {
        query_.most_sites = rows_.most(json_);
        const std::vector<analysis::Residency> processes = analysis::Processes(input_).collect(
            [&](const analysis::CodeModel& code) { return residency_of(code, query_); });
        if (json_) {
            report::JsonWriter json;
            report::write_resident(json, processes);
            print(json.take());
        } else {
            print(report::resident_section(processes, style_));
        }
        return exit_fine;
    }

private:
    analysis::Inputs input_;
    analysis::ResidentQuery query_;
    report::Style style_ = output_style();
    RowLimit rows_{10};
    bool json_ = false;
};

const Registration registration(
    {"resident", "Show what the resident size consists of",
     "heapscope run --native --inspect=yes ./sim && heapscope resident\n"
     "heapscope resident --at inspection:0 --depth 3"},
    make<Resident>);

}  // namespace
}  // namespace heapscope::cli
