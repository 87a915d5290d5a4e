#include "heapscope/report/resident.h"

#include "heapscope/cli/input_options.h"
#include "heapscope/cli/output.h"

namespace heapscope::cli {
namespace {

constexpr std::size_t unset = SIZE_MAX;
constexpr std::size_t rows_in_text = 10;

class Resident : public Command {
public:
    void declare(Options& options) override {
        options.text("--at", query_.at, "SEL",
                     "A snapshot's index or name, final, a duration or inspection:N [the last "
                     "inspection before the program's teardown]");
        declare_inputs(options, input_);
        declare_ignore(options, input_.rules);
        options.number("-n,--rows", rows_, 0, UINT32_MAX,
                       "Lines to list; 0 for all [10; in JSON, all]");
        style_.callers = 0;
        options.number("--depth", style_.callers, 0, 10'000, "Callers to show for each line [0]");
        options.flag("--full-names", style_.full_names, "Do not shorten names and paths");
        declare_width(options, style_);
        options.flag("--json", json_, "Print JSON");
    }

    int run() override {
        const std::size_t rows = rows_ == unset && !json_ ? rows_in_text : rows_;
        query_.most_sites = rows == 0 ? unset : rows;
        const std::vector<analysis::Residency> processes = analysis::residencies_of(input_, query_);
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
    std::size_t rows_ = unset;
    bool json_ = false;
};

const Registration registration(
    {"resident", "Show what the resident size consists of",
     "heapscope run --native --inspect=yes ./sim && heapscope resident\n"
     "heapscope resident --at inspection:0 --depth 3"},
    make<Resident>);

}  // namespace
}  // namespace heapscope::cli
