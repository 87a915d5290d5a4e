#include <fmt/format.h>

#include "heapscope/base/units.h"
#include "heapscope/cli/command.h"
#include "heapscope/cli/live_arguments.h"
#include "heapscope/cli/output.h"
#include "heapscope/control/request.h"
#include "heapscope/control/targets.h"
#include "heapscope/report/json.h"

namespace heapscope::cli {
namespace {

using control::Reply;
using control::value_in;

constexpr const char* actions = "start, stop, snapshot [NAME], inspect, stats, release or detach";

std::string readable(const std::string& key, const std::string& value) {
    const auto number = parse_count(value);
    if (!number || !key.ends_with("_bytes") || *number < 1024) {
        return value;
    }
    return fmt::format("{} ({})", value, report::format_size(static_cast<std::int64_t>(*number)));
}

std::string describe(std::string_view action, const Reply& reply, const report::Style& style) {
    if (action == "start" || action == "stop") {
        return action == "start" ? " recording is on\n" : " recording is off\n";
    }
    if (action == "snapshot") {
        return " snapshot taken\n";
    }
    if (action == "inspect") {
        return " inspected; `heapscope resident` shows the result\n";
    }
    if (action == "detach") {
        const std::string profile = value_in(reply, "profile");
        return " detached" + (profile.empty() ? "" : "; wrote " + style.safe(profile)) + '\n';
    }
    if (action == "release") {
        const auto bytes = parse_count(value_in(reply, "released_bytes")).value_or(0);
        return fmt::format(" released {} to the system\n",
                           report::format_size(static_cast<std::int64_t>(bytes)));
    }
    std::string text = "\n";
    for (const auto& [key, value] : reply) {
        if (key != "pid") {
            text += fmt::format("  {:<23}{}\n", style.safe(key), style.safe(readable(key, value)));
        }
    }
    return text;
}

void write_fields(report::JsonWriter& json, const Reply& reply) {
    for (const auto& [key, value] : reply) {
        const auto number = parse_count(value);
        if (key == "recording") {
            json.field(key, value == "on");
        } else if (!number && !key.ends_with("_bytes")) {
            json.field(key, value);
        } else if (key != "pid") {
            json.field(key, number);
        }
    }
}

class Ctl : public Command {
public:
    void declare(Options& options) override {
        options.text("pid", pid_, "PID", "A process under heapscope, or its `heapscope run`");
        options.text("action", action_, "ACTION",
                     "start, stop, snapshot, inspect, stats, release, detach");
        options.text("name", name_, "[NAME]", "The snapshot's name");
        options.flag("--tree", tree_, "Also every descendant that runs under heapscope");
        options.flag("--json", json_wanted_, "Print the answers as JSON");
        declare_duration(options, "--timeout", timeout_, "How long to wait for each process [30s]");
    }

    int run() override {
        const std::string command = monitor_command();
        const std::vector<control::Process> targets = control::find_targets(
            parse_pid(pid_), tree_ ? control::Reach::tree : control::Reach::process);
        json_.begin_object().key("processes").begin_array();
        std::size_t left_out = 0;
        // One process that fails does not keep the command from the others.
        for (const control::Process& process : targets) {
            try {
                show(process.pid, control::send_command(process, command, timeout_));
            } catch (const control::LeftOut& error) {
                if (++left_out == targets.size()) {
                    show_failure(process.pid, error.what());
                }
            } catch (const std::runtime_error& error) {
                show_failure(process.pid, error.what());
            }
        }
        if (json_wanted_) {
            print(json_.end().end().take());
        }
        return status_;
    }

private:
    std::string monitor_command() const {
        if (action_ == "snapshot") {
            return control::snapshot_command(name_.value_or(""));
        }
        if (action_ != "start" && action_ != "stop" && action_ != "inspect" && action_ != "stats" &&
            action_ != "release" && action_ != "detach") {
            throw Error(fmt::format("{}: give a pid, then {}",
                                    action_.empty() ? "no action" : "unknown action " + action_,
                                    actions));
        }
        if (name_) {
            throw Error(fmt::format("{} takes no name, but '{}' was given", action_, *name_));
        }
        return action_;
    }

    void show(pid_t pid, const Reply& reply) {
        write_fields(json_.begin_object().field("pid", pid), reply);
        json_.end();
        if (!json_wanted_) {
            print(fmt::format("process {}:{}", pid, describe(action_, reply, output_style())));
        }
    }

    void show_failure(pid_t pid, std::string_view cause) {
        json_.begin_object().field("pid", pid).field("error", cause).end();
        warn(fmt::format("process {}: {}", pid, cause));
        status_ = exit_unusable;
    }

    std::string pid_;
    std::string action_;
    std::optional<std::string> name_;
    bool tree_ = false;
    bool json_wanted_ = false;
    std::chrono::microseconds timeout_ = std::chrono::seconds(30);
    report::JsonWriter json_;
    int status_ = exit_fine;
};

const Registration registration({"ctl", "Control a running process",
                                 "heapscope ctl 4711 start\n"
                                 "heapscope ctl 4711 snapshot before --tree\n"
                                 "heapscope ctl 4711 stats --json\n"
                                 "heapscope ctl 4711 detach"},
                                make<Ctl>);

}  // namespace
}  // namespace heapscope::cli
