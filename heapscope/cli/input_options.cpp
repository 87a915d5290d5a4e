#include "heapscope/cli/input_options.h"

#include <fmt/format.h>

#include "heapscope/analysis/code/pattern_file.h"
#include "heapscope/base/units.h"
#include "heapscope/cli/output.h"

namespace heapscope::cli {

void declare_processes(Options& options, analysis::Inputs& inputs) {
    inputs.warn = warn;
    options.texts("input", inputs.paths, "INPUT",
                  "Profiles, Massif files (also compressed), - for standard input, or folders "
                  "[the current folder]");
    options.flag("--all-runs", inputs.filter.all_runs,
                 "Read every run in a folder, not only the newest");
    options.numbers("--pid", inputs.filter.pids, "Only these processes");
    options.numbers("--rank", inputs.filter.ranks, "Only these MPI ranks");
}

void declare_inputs(Options& options, analysis::Inputs& inputs) {
    declare_processes(options, inputs);
    options.custom("--thread", "N", "Only what this thread allocated; 1 is the main thread",
                   [&inputs](Options::Text value) {
                       const auto number = parse_count(value);
                       if (!number || *number > UINT32_MAX) {
                           throw Error(fmt::format("'{}' is not a thread's number", value));
                       }
                       inputs.read_options.thread = static_cast<std::uint32_t>(*number);
                   });
    declare_code(options, inputs.rules);
}

void declare_code(Options& options, analysis::CodeRules& rules) {
    declare_patterns(
        options, "--alloc-fn", rules.alloc_fns,
        "Charge this wrapper's allocations to its callers; a name, a glob or an address");
    declare_patterns(options, "--own", rules.own,
                     "Count this function, file or library as your own code");
    declare_patterns(options, "--library", rules.library, "Count it as someone else's");
}

void declare_inspection(Options& options, std::optional<std::string>& selector) {
    options.text("--at", selector, "SEL",
                 "A snapshot's index or name, final, a duration or inspection:N [the last "
                 "inspection before the program's teardown]");
}

void declare_series(Options& options, std::optional<std::string>& series, const std::string& help) {
    options.text("--name", series, "SERIES", help);
    // That is the name of the unnamed series.
    options.allow_empty();
}

void declare_range(Options& options, growth::Options& growth) {
    options.text("--from", growth.from, "SEL",
                 "Judge the growth from here on: step:N, a duration such as 30s, or a snapshot");
    options.text("--to", growth.to, "SEL", "Judge the growth up to here");
}

void declare_ignore(Options& options, analysis::CodeRules& rules) {
    declare_patterns(options, "--ignore", rules.ignore,
                     "Leave out the stacks through this function, file, FILE:LINE or library");
    options.repeated("--ignore-file", "FILE", "The same for each line of this file; # is a comment",
                     [&rules](Options::Text path) {
                         for (std::string& pattern : analysis::read_pattern_file(path)) {
                             rules.ignore.add(std::move(pattern));
                         }
                     });
}

void declare_patterns(Options& options, const std::string& name, analysis::Patterns& patterns,
                      const std::string& help) {
    options.repeated(name, "PATTERN", help,
                     [&patterns](Options::Text text) { patterns.add(text); });
    options.afterwards([name, &patterns] {
        for (const std::string& pattern : patterns.unmatched()) {
            const std::string advice =
                pattern.find('*') == std::string::npos
                    ? fmt::format("for a part of a name, write '*{}*'", pattern)
                    : "an inlined function may be known without its class or namespace";
            warn(fmt::format("warning: {} '{}' matches no function{} here; {}", name, pattern,
                             name == "--alloc-fn" ? "" : ", file or library", advice));
        }
    });
}

}  // namespace heapscope::cli
