#include "heapscope/report/dump.h"

#include <fmt/format.h>

#include <utility>

#include "heapscope/cli/input_options.h"
#include "heapscope/cli/output.h"
#include "heapscope/profile/decompress.h"

namespace heapscope::cli {
namespace {

/// Prints as it reads, so that all before a damaged record can be seen.
void dump_profile(const profile::Input& input, const report::Style& style) {
    const auto source = profile::decompressed(profile::open_input(input), input.path);
    profile::RecordStream records(input.path);
    report::RecordDumper dumper(style);
    bool is_first = true;
    const auto print_record = [&](const format::Record& record) {
        if (std::exchange(is_first, false)) {
            print(report::describe_header(records.header().value_or(format::Header{})));
        }
        print(dumper.describe(record, records.offset()));
        return true;
    };
    for (format::Bytes piece = source->next(); !piece.empty(); piece = source->next()) {
        records.feed(piece, print_record);
    }
    if (records.cut_off() || source->cut_off()) {
        warn(fmt::format("warning: {}: cut off after byte {}", input.path, records.offset()));
    }
}

class Dump : public Command {
public:
    void declare(Options& options) override { declare_processes(options, input_); }

    int run() override {
        const analysis::Processes processes(input_);
        const report::Style style = output_style();
        for (const profile::Input& input : processes.inputs()) {
            print(style.paint(report::Tone::heading, "# " + style.safe(input.path)) + "\n");
            if (input.has.records) {
                dump_profile(input, style);
                continue;
            }
            const profile::Profile massif = profile::load(input);
            print(report::dump_massif(massif, style));
            for (const profile::Lack& lack : massif.lacks) {
                warn(fmt::format("warning: {}: {}", input.path, lack.message));
            }
        }
        return exit_fine;
    }

private:
    analysis::Inputs input_;
};

const Registration registration({"dump", "Print a profile's raw records",
                                 "heapscope dump heapscope.4711.hsp | less"},
                                make<Dump>);

}  // namespace
}  // namespace heapscope::cli
