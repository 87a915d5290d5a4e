#include "heapscope/cli/input.h"

#include <fmt/core.h>

#include <algorithm>

#include "heapscope/base/units.h"
#include "heapscope/cli/output.h"

namespace heapscope::cli {
namespace {

/// A killed job would otherwise say the same for each of a thousand ranks.
constexpr std::size_t most_warnings = 5;

bool knows_thread(const profile::Profile& profile, std::uint32_t thread) {
    return profile.threads.contains(thread) ||
           std::any_of(profile.sites.begin(), profile.sites.end(),
                       [&](const profile::Site& site) { return site.thread == thread; });
}

}  // namespace

void InputArguments::declare_processes(Options& options) {
    options.texts("input", paths, "INPUT",
                  "Profiles, Massif files (also gzip or bzip2), - for standard input, or folders "
                  "[the current folder]");
    options.flag("--all-runs", filter.all_runs, "Read every run in a folder, not only the newest");
    options.numbers("--pid", filter.pids, "Only these processes");
    options.numbers("--rank", filter.ranks, "Only these MPI ranks");
}

void InputArguments::declare(Options& options) {
    declare_processes(options);
    options.custom("--thread", "N", "Only what this thread allocated; 1 is the main thread",
                   [this](const std::string& value) {
                       const auto number = parse_count(value);
                       if (!number || *number > UINT32_MAX) {
                           throw Error(fmt::format("'{}' is not a thread's number", value));
                       }
                       read_options.thread = static_cast<std::uint32_t>(*number);
                   });
    options.texts("--alloc-fn", alloc_fns, "FN",
                  "Charge this wrapper's allocations to its callers; a name or a glob");
}

Processes::Processes(const InputArguments& arguments, const std::vector<std::string>& paths)
    : named_paths_(paths),
      found_(profile::find_inputs(paths, arguments.filter)),
      read_options_(arguments.read_options) {
    const std::size_t shown = std::min(found_.warnings.size(), most_warnings);
    std::for_each_n(found_.warnings.begin(), shown, warn);
    if (shown < found_.warnings.size()) {
        warn(fmt::format("warning: skipped {} more files", found_.warnings.size() - shown));
    }
}

std::vector<std::string> Processes::paths() const {
    std::vector<std::string> all = named_paths_;
    all.insert(all.end(), found_.passed_over.begin(), found_.passed_over.end());
    for (const profile::Input& input : found_.inputs) {
        all.push_back(input.path);
    }
    return all;
}

void Processes::visit(const std::function<std::function<void()>(const profile::Profile&)>& reduce) {
    std::size_t warnings = 0;
    bool thread_seen = false;
    profile::run_in_order(size(), [&](std::size_t i) -> std::function<void()> {
        const profile::Profile profile = profile::load(found_.inputs[i], read_options_);
        const bool has_thread =
            !read_options_.thread || knows_thread(profile, *read_options_.thread);
        std::function<void()> merge;
        try {
            merge = reduce(profile);
        } catch (const Error& error) {
            // That the file is cut off may be the very reason.
            merge = [error] { throw Error(error); };
        }
        return [&, i, has_thread, messages = profile.warnings, merge = std::move(merge)] {
            for (const std::string& message : messages) {
                if (!warned_ && ++warnings <= most_warnings) {
                    warn(fmt::format("warning: {}: {}", found_.inputs[i].path, message));
                }
            }
            thread_seen |= has_thread;
            if (!thread_seen && i + 1 == size()) {
                throw Error(fmt::format(
                    "there is no thread {}; `heapscope report` on one process lists its threads",
                    read_options_.thread.value_or(0)));
            }
            merge();
        };
    });
    if (warnings > most_warnings) {
        warn(fmt::format("warning: {} more files are incomplete", warnings - most_warnings));
    }
    warned_ = true;
}

void LeftOut::add(const std::string& cause) {
    if (count_++ == 0) {
        first_cause_ = cause;
    }
}

void LeftOut::settle(const Processes& processes) const {
    if (count_ == processes.size()) {
        throw Error(first_cause_);
    }
    if (count_ > 0) {
        warn(fmt::format("warning: left out {} of {} processes, such as {}", count_,
                         processes.size(), first_cause_));
    }
}

}  // namespace heapscope::cli
