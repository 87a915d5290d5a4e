// The processes that a command was given, loaded in parallel and each with its model of code.
#pragma once

#include <functional>
#include <variant>

#include "heapscope/analysis/code/model.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/inputs.h"

namespace heapscope::analysis {

/// What to read, and how.
struct Inputs {
    std::vector<std::string> paths;
    profile::InputFilter filter;
    profile::ReadOptions read_options;
    CodeRules rules;
    std::function<void(const std::string&)> warn;
};

class Processes {
public:
    using Code = std::shared_ptr<const CodeModel>;

    /// Finds the files, but loads none. Throws `Error` if there are none.
    explicit Processes(Inputs request);

    const Inputs& request() const { return request_; }
    const std::vector<profile::Input>& inputs() const { return found_.inputs; }
    std::size_t size() const { return found_.inputs.size(); }
    const std::vector<profile::BlankProfile>& blanks() const { return found_.blanks; }
    /// What the runs as a whole lack. Each profile has its own lacks besides.
    const std::vector<profile::Lack>& lacks() const { return found_.lacks; }
    std::size_t older_runs() const { return found_.older_runs; }
    /// The files that no output may replace.
    std::vector<std::string> paths() const;

    /// Applies to the processes that are loaded from now on.
    void set_identity(Identity identity) { identity_ = identity; }

    /// The process at this position in `inputs()`. The result keeps its profile alive.
    Code load(std::size_t position) const;

    /// `reduce(const CodeModel&)` runs on several threads at once, and the profile is dropped after
    /// it. `merge(result)` gets the results one at a time, in the order of `inputs()`. The files'
    /// lacks are printed once.
    template <typename Reduce, typename Merge>
    void for_each(Reduce reduce, Merge merge) {
        visit([&](const Code& code) -> std::function<void()> {
            auto result = std::make_shared<decltype(reduce(*code))>(reduce(*code));
            return [&merge, result] { merge(std::move(*result)); };
        });
    }

    /// The results of `reduce`. A process for which it throws `Error` is left out with a warning,
    /// unless all are.
    template <typename Reduce, typename Result = std::invoke_result_t<Reduce, const CodeModel&>>
    std::vector<Result> collect(Reduce reduce) {
        using Attempt = std::variant<Result, std::string>;
        std::vector<Result> results;
        std::vector<std::string> refusals;
        for_each(
            [&](const CodeModel& code) -> Attempt {
                try {
                    return reduce(code);
                } catch (const Error& error) {
                    return error.what();
                }
            },
            [&](Attempt attempt) {
                if (auto* result = std::get_if<Result>(&attempt)) {
                    results.push_back(std::move(*result));
                } else {
                    refusals.push_back(std::get<std::string>(attempt));
                }
            });
        leave_out(refusals);
        return results;
    }

    /// Calls `take` for one process at a time, in the order of `inputs()`.
    void in_order(const std::function<void(const CodeModel&)>& take);

    /// The same with the state that `choose` picks. A process for which `choose` throws `Error` is
    /// left out with a warning, unless all are.
    void at_chosen_state(const std::function<std::size_t(const profile::Profile&)>& choose,
                         const std::function<void(const CodeModel&, std::size_t)>& take);

    /// Warns that some processes are left out, for example because they lack the selected snapshot.
    /// `causes` has a message for each. Throws `Error` if no process remains.
    void leave_out(const std::vector<std::string>& causes) const;

private:
    void visit(const std::function<std::function<void()>(const Code&)>& reduce);

    Inputs request_;
    profile::FoundInputs found_;
    Identity identity_ = Identity::by_line;
    bool warned_ = false;
};

}  // namespace heapscope::analysis
