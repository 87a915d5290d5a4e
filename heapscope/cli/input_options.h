// The options that say what to read, and how to see the code in it.
#pragma once

#include "heapscope/analysis/growth/growth.h"
#include "heapscope/analysis/processes.h"
#include "heapscope/cli/command.h"

namespace heapscope::cli {

/// Adds the paths, `--all-runs`, `--pid` and `--rank`.
void declare_processes(Options& options, analysis::Inputs& inputs);

/// Adds those, `--thread` and the options of `declare_code`.
void declare_inputs(Options& options, analysis::Inputs& inputs);

/// Adds `--alloc-fn`, `--own` and `--library`.
void declare_code(Options& options, analysis::CodeRules& rules);

/// Adds `--ignore` and `--ignore-file`.
void declare_ignore(Options& options, analysis::CodeRules& rules);

/// Adds `--at`, for a command that reads one inspection.
void declare_inspection(Options& options, std::optional<std::string>& selector);

/// Adds `--name`.
void declare_series(Options& options, std::optional<std::string>& series, const std::string& help);

/// --from and --to, for a verdict on growth.
void declare_range(Options& options, growth::Options& growth);

/// Adds an option that may be repeated. When the command ends, it warns of the patterns that have
/// matched nothing.
void declare_patterns(Options& options, const std::string& name, analysis::Patterns& patterns,
                      const std::string& help);

}  // namespace heapscope::cli
