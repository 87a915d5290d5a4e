#include <fmt/format.h>

#include <filesystem>
#include <set>

#include "heapscope/attach/attach.h"
#include "heapscope/base/text.h"
#include "heapscope/cli/attached_period.h"
#include "heapscope/cli/live_arguments.h"
#include "heapscope/cli/output.h"
#include "heapscope/control/request.h"
#include "heapscope/control/targets.h"
#include "heapscope/protocol/native.h"

namespace heapscope::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Enough for a verdict over time.
constexpr int snapshots_of_a_period = 40;
/// After this, a process that `--for` has not reached detaches by itself.
constexpr std::chrono::seconds grace = 5s;

std::string as_typed(const std::string& path) {
    std::string_view rest = path;
    consume(rest, std::filesystem::current_path().string() + '/');
    return output_style().safe(rest);
}

class Attach : public Command {
public:
    void declare(Options& options) override {
        options.text("pid", pid_, "PID", "A running process");
        options.flag("--tree", tree_, "Also all its descendants");
        declare_duration(options, "--for", period_,
                         "Detach after so long, or on Ctrl-C, and print what has grown");
        declare_duration(options, "--timeout", request_.timeout,
                         "How long to wait for each process [30s]");
        options.flag("--despite-seccomp", request_.despite_seccomp,
                     "Attach to a process with a seccomp filter of its own, which may kill it");
        for (const protocol::OptionSpec& option : protocol::all_options()) {
            if (option.group != protocol::OptionGroup::internal) {
                const bool needs_tool =
                    option.name == "--stacks" || option.name == "--pages-as-heap";
                pass_on(options, std::string(option.name), option.value,
                        needs_tool ? "yes needs Valgrind, and is refused [no]" : option.help);
            }
        }
        pass_on(options, "--trace-children", "yes|no", "record the programs that it starts [yes]");
        pass_on(options, "--show-below-main", "yes|no", "keep the frames below main [no]");
        pass_on(options, "--fullpath-after", "TEXT", "show the paths of sources from TEXT on");
    }

    int run() override {
        const pid_t pid = parse_pid(pid_);
        const std::optional<control::Process> root = control::read_process(pid);
        if (!root) {
            throw Error(control::why_no_process(pid));
        }
        for (const control::Process& process : control::profiled_tree(pid)) {
            run_.profiled_before.insert(process.pid);
        }
        complete_options(pid);
        std::optional<AttachedPeriod> period;
        if (period_ != 0us) {
            period.emplace(period_, request_.timeout);
        }
        attach_all(*root);
        if (run_.pids.empty()) {
            return exit_unusable;
        }
        if (!period) {
            print(fmt::format(
                "To see what grows: heapscope growth\nTo end: heapscope ctl {} detach{}\n", pid,
                tree_ ? " --tree" : ""));
            return status_;
        }
        return std::max(period->see_through(run_), status_);
    }

private:
    void pass_on(Options& options, const std::string& name, std::string_view value,
                 std::string_view help) {
        options.repeated(name, std::string(value), std::string(help), [=, this](std::string text) {
            // The process may have another home.
            if (const char* home = std::getenv("HOME"); home != nullptr && text.starts_with("~/")) {
                text.replace(0, 1, home);
            }
            request_.options.push_back(name + '=' + text);
        });
    }

    void complete_options(pid_t pid) {
        const std::vector<std::string> given = request_.options;
        const std::vector<std::string_view> words(given.begin(), given.end());
        protocol::Settings settings;
        if (TextBuffer cause; !parse_settings(words, settings, cause)) {
            throw Error(cause.c_str());
        }
        const protocol::Options& options = settings.options;
        if (period_ != 0us && options.profile_file == "none") {
            throw Error("--for needs a profile to judge, so --profile-file cannot be none");
        }
        if (period_ != 0us && options.snapshot_every_us == 0 && options.snapshot_at.empty()) {
            request_.options.push_back(fmt::format(
                "--snapshot-every={}ms", std::max(period_ / snapshots_of_a_period / 1ms, 10L)));
        }
        std::array<char, 256> host{};
        gethostname(host.data(), host.size() - 1);
        const auto now_us = std::chrono::system_clock::now().time_since_epoch() / 1us;
        run_.id = fmt::format("{}-{}-{}", host.data(), pid, now_us);
        request_.options.push_back("--attached-run=" + run_.id);
        request_.options.push_back("--base-folder=" + std::filesystem::current_path().string());
    }

    /// Parents come first, so that a child that is forked meanwhile is recorded by itself.
    void attach_all(const control::Process& root) {
        std::set<pid_t> tried{getpid()};
        std::string left_out;
        for (std::vector<control::Process> waiting{root}; !waiting.empty();) {
            const control::Process process = waiting.back();
            waiting.pop_back();
            if (process.pid == getpid() && process.pid == root.pid) {
                throw Error("heapscope cannot attach to itself");
            }
            if (!tried.insert(process.pid).second) {
                continue;
            }
            try {
                // One that has inherited its parent's session is recorded already.
                if (run_.profiled_before.contains(process.pid) || !control::is_profiled(process)) {
                    attach_one(process);
                }
            } catch (const control::LeftOut& error) {
                left_out = left_out.empty() ? about(process, error.what()) : left_out;
            } catch (const std::runtime_error& error) {
                warn(about(process, error.what()));
                status_ = exit_unusable;
            }
            if (tree_) {
                const std::vector<control::Process> below = control::descendants_of(process.pid);
                std::copy_if(below.rbegin(), below.rend(), std::back_inserter(waiting),
                             [&](const auto& child) { return child.parent == process.pid; });
            }
        }
        if (run_.pids.empty() && status_ == exit_fine) {
            warn(left_out);
        }
    }

    static std::string about(const control::Process& process, std::string_view cause) {
        return fmt::format("cannot attach to process {} ({}): {}", process.pid, process.name,
                           cause);
    }

    void attach_one(const control::Process& process) {
        attach::Request request = request_;
        request.show = [&](std::string_view line) {
            consume(line, "heapscope: ");
            warn(tree_ ? fmt::format("process {}: {}", process.pid, line) : std::string(line));
        };
        if (period_ != 0us) {
            // The others of a tree take a little longer to attach to.
            const auto end = Clock::now() + period_ + grace + (tree_ ? request.timeout : 0us);
            request.options.push_back(fmt::format("--detach-at={}", end.time_since_epoch() / 1us));
        }
        const std::string profile = attach::attach_to(process.pid, request);
        run_.pids.push_back(process.pid);
        run_.profiles.insert(profile);
        print(fmt::format("process {}: attached{}\n", process.pid,
                          profile.empty() ? "" : "; writing " + as_typed(profile)));
        flush_output();
    }

    std::string pid_;
    bool tree_ = false;
    std::chrono::microseconds period_{};
    attach::Request request_{.timeout = 30s};
    AttachedRun run_;
    int status_ = exit_fine;
};

const Registration registration({"attach", "Record a process that is running already",
                                 "heapscope attach 4711 --for 10m\n"
                                 "heapscope attach 4711 --tree --snapshot-every=1m\n"
                                 "heapscope attach 4711 --snapshot-at=step"},
                                make<Attach>);

}  // namespace
}  // namespace heapscope::cli
