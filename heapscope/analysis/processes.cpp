#include "heapscope/analysis/processes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "heapscope/analysis/parallel.h"
#include "heapscope/profile/error.h"

namespace heapscope::analysis {
namespace {

/// A killed job would otherwise say the same for each of a thousand ranks.
constexpr std::size_t most_warnings = 5;

bool knows_thread(const profile::Profile& profile, std::uint32_t thread) {
    return profile.threads.contains(thread) ||
           std::any_of(profile.sites.begin(), profile.sites.end(),
                       [&](const profile::Site& site) { return site.thread == thread; });
}

}  // namespace

Processes::Processes(Inputs request)
    : request_(std::move(request)), found_(profile::find_inputs(request_.paths, request_.filter)) {
    const std::size_t shown = std::min(found_.warnings.size(), most_warnings);
    std::for_each_n(found_.warnings.begin(), shown, request_.warn);
    if (shown < found_.warnings.size()) {
        request_.warn(
            fmt::format("warning: skipped {} more files", found_.warnings.size() - shown));
    }
    for (const profile::Lack& lack : found_.lacks) {
        request_.warn("warning: " + lack.message);
    }
}

std::vector<std::string> Processes::paths() const {
    std::vector<std::string> all = request_.paths;
    all.insert(all.end(), found_.passed_over.begin(), found_.passed_over.end());
    for (const profile::Input& input : found_.inputs) {
        all.push_back(input.path);
    }
    return all;
}

Processes::Code Processes::load(std::size_t position) const {
    struct Loaded {
        Loaded(profile::Profile read, const CodeRules& rules, Identity identity)
            : profile(std::move(read)), code(profile, rules, identity) {}
        profile::Profile profile;
        CodeModel code;
    };
    const auto loaded = std::make_shared<const Loaded>(
        profile::load(found_.inputs[position], request_.read_options), request_.rules, identity_);
    return {loaded, &loaded->code};
}

void Processes::in_order(const std::function<void(const CodeModel&)>& take) {
    visit([&](const Code& code) { return [&take, code] { take(*code); }; });
}

void Processes::at_chosen_state(const std::function<std::size_t(const profile::Profile&)>& choose,
                                const std::function<void(const CodeModel&, std::size_t)>& take) {
    std::vector<std::string> refusals;
    in_order([&](const CodeModel& code) {
        std::size_t state = 0;
        try {
            state = choose(code.profile());
        } catch (const Error& error) {
            refusals.emplace_back(error.what());
            return;
        }
        take(code, state);
    });
    leave_out(refusals);
}

void Processes::leave_out(const std::vector<std::string>& causes) const {
    if (causes.size() == size()) {
        throw Error(causes.front());
    }
    if (!causes.empty()) {
        request_.warn(fmt::format("warning: left out {} of {} processes, such as {}", causes.size(),
                                  size(), causes.front()));
    }
}

void Processes::visit(const std::function<std::function<void()>(const Code&)>& reduce) {
    const std::optional<std::uint32_t> thread = request_.read_options.thread;
    // Each kind has its own limit, so that many minor warnings cannot crowd out a serious one.
    std::map<profile::LackKind, std::size_t> warnings;
    bool thread_seen = false;
    run_in_order(size(), [&](std::size_t i) -> std::function<void()> {
        const Code code = load(i);
        const bool has_thread = !thread || knows_thread(code->profile(), *thread);
        std::function<void()> merge;
        try {
            merge = reduce(code);
        } catch (const Error& error) {
            // Delay the error until the file's lacks are printed, since they may explain it.
            merge = [error] { throw Error(error); };
        }
        return [&, i, has_thread, lacks = code->profile().lacks, merge = std::move(merge)] {
            for (const profile::Lack& lack : lacks) {
                if (!warned_ && ++warnings[lack.kind] <= most_warnings) {
                    request_.warn(
                        fmt::format("warning: {}: {}", found_.inputs[i].path, lack.message));
                }
            }
            thread_seen |= has_thread;
            if (!thread_seen && i + 1 == size()) {
                throw Error(fmt::format(
                    "there is no thread {}; `heapscope report` on one process lists its threads",
                    thread.value_or(0)));
            }
            merge();
        };
    });
    for (const auto& [kind, count] : warnings) {
        constexpr std::array more{"warnings of memory that was not counted", "files are incomplete",
                                  "warnings of missing names"};
        if (count > most_warnings) {
            request_.warn(fmt::format("warning: {} more {}", count - most_warnings,
                                      more.at(profile::index_of(kind))));
        }
    }
    warned_ = true;
}

}  // namespace heapscope::analysis
