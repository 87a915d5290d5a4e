// The arguments and the loading that all reading commands share.
#pragma once

#include "heapscope/cli/command.h"
#include "heapscope/profile/inputs.h"
#include "heapscope/profile/parallel.h"

namespace heapscope::cli {

struct InputArguments {
    std::vector<std::string> paths;
    profile::InputFilter filter;
    profile::ReadOptions read_options;
    std::vector<std::string> alloc_fns;

    /// Adds the paths, `--all-runs`, `--pid`, `--rank`, `--thread` and `--alloc-fn`.
    void declare(Options& options);
    /// The same without the last two.
    void declare_processes(Options& options);
};

/// The processes that a command was given.
class Processes {
public:
    /// Finds them, but loads none. Throws `Error` if there are none.
    explicit Processes(const InputArguments& arguments) : Processes(arguments, arguments.paths) {}
    /// The same filters on other paths, such as a baseline's.
    Processes(const InputArguments& arguments, const std::vector<std::string>& paths);

    const std::vector<profile::Input>& inputs() const { return found_.inputs; }
    std::size_t size() const { return found_.inputs.size(); }
    const std::vector<profile::BlankProfile>& blanks() const { return found_.blanks; }
    std::size_t older_runs() const { return found_.older_runs; }
    /// The files that no output may replace.
    std::vector<std::string> paths() const;

    /// Loads the processes in parallel. `reduce(const Profile&)` runs on several threads at once,
    /// and the profile is dropped after it. `merge(result)` gets the results one at a time, in the
    /// order of `inputs()`. The files' warnings are printed, once.
    template <typename Reduce, typename Merge>
    void for_each(Reduce reduce, Merge merge) {
        visit([&](const profile::Profile& profile) -> std::function<void()> {
            auto result = std::make_shared<decltype(reduce(profile))>(reduce(profile));
            return [&merge, result] { merge(std::move(*result)); };
        });
    }

private:
    void visit(const std::function<std::function<void()>(const profile::Profile&)>& reduce);

    std::vector<std::string> named_paths_;
    profile::FoundInputs found_;
    profile::ReadOptions read_options_;
    bool warned_ = false;
};

/// The processes that lack what a command needs of them, such as the selected snapshot.
class LeftOut {
public:
    void add(const std::string& cause);
    /// Warns if there are any among the `processes`. Throws `Error` if they are all.
    void settle(const Processes& processes) const;

private:
    std::size_t count_ = 0;
    std::string first_cause_;
};

}  // namespace heapscope::cli
