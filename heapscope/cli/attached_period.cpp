#include "heapscope/cli/attached_period.h"

#include <fmt/format.h>
#include <unistd.h>

#include "heapscope/base/text.h"
#include "heapscope/base/units.h"
#include "heapscope/cli/output.h"
#include "heapscope/control/request.h"
#include "heapscope/control/targets.h"
#include "heapscope/profile/inputs.h"

namespace heapscope::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::string clock_time(Clock::duration time) {
    const auto seconds = std::chrono::round<std::chrono::seconds>(time).count();
    return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

/// The run's profiles beside the known ones. A child may have ended, or have left its parent.
std::vector<profile::Input> profiles_of(const AttachedRun& run) {
    std::vector<profile::Input> inputs;
    try {
        const std::string folder(folder_of(*run.profiles.begin()));
        inputs = profile::find_inputs({folder}, {.all_runs = true}).inputs;
    } catch (const Error&) {
        // The known ones are still judged, and their reader says what is wrong.
    }
    std::erase_if(inputs, [&](const profile::Input& input) {
        return input.process.run != run.id || !input.has.records;
    });
    return inputs;
}

/// Those that record now. It also adds to the run's profiles.
std::vector<control::Process> find_processes(AttachedRun& run) {
    std::vector<control::Process> found;
    std::set<pid_t> seen = run.profiled_before;
    for (const pid_t pid : run.pids) {
        for (const control::Process& process : control::profiled_tree(pid)) {
            if (seen.insert(process.pid).second) {
                found.push_back(process);
            }
        }
    }
    for (const profile::Input& input : profiles_of(run)) {
        run.profiles.insert(input.path);
        const auto pid = static_cast<pid_t>(input.process.pid.value_or(0));
        const std::optional<control::Process> process = control::read_process(pid);
        // The pid may be another's by now.
        if (process &&
            control::is_same_file(control::open_profile_of(pid).value_or(""), input.path) &&
            seen.insert(pid).second) {
            found.push_back(*process);
        }
    }
    return found;
}

std::string progress_of(const std::vector<control::Process>& processes) {
    std::int64_t bytes = 0;
    for (const control::Process& process : processes) {
        try {
            const control::Reply reply = control::send_command(process, "stats", 1s);
            bytes += static_cast<std::int64_t>(
                parse_count(control::value_in(reply, "recorded_bytes")).value_or(0));
        } catch (const control::LeftOut&) {
            // It has ended, and holds nothing.
        } catch (const std::runtime_error&) {
            return "not every process answers";
        }
    }
    return report::format_size(bytes) + " allocated since the attach and still live";
}

int print_verdict(const std::set<std::string>& profiles) {
    std::vector<std::string> words{"heapscope", "growth"};
    words.insert(words.end(), profiles.begin(), profiles.end());
    std::vector<char*> arguments;
    arguments.reserve(words.size());
    for (std::string& word : words) {
        arguments.push_back(word.data());
    }
    print("\n");
    return dispatch(static_cast<int>(arguments.size()), arguments.data());
}

}  // namespace

AttachedPeriod::AttachedPeriod(std::chrono::microseconds length, std::chrono::microseconds timeout)
    : length_(length), timeout_(timeout) {
    sigemptyset(&ending_signals_);
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        if (struct sigaction action{};
            sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&ending_signals_, number);
        }
    }
    sigprocmask(SIG_BLOCK, &ending_signals_, nullptr);
}

int AttachedPeriod::see_through(AttachedRun& run) const {
    wait(run);
    const bool is_detached = detach(run);
    sigprocmask(SIG_UNBLOCK, &ending_signals_, nullptr);
    return std::max(print_verdict(run.profiles), is_detached ? exit_fine : exit_unusable);
}

// A terminal gets one line that changes, and a log ten.
void AttachedPeriod::wait(AttachedRun& run) const {
    const bool is_terminal = isatty(STDERR_FILENO) != 0;
    const Clock::time_point start = Clock::now();
    const Clock::duration between_lines = is_terminal ? 0us : length_ / 10;
    for (Clock::time_point shown = start; Clock::now() < start + length_;) {
        const auto pause = std::clamp<Clock::duration>(start + length_ - Clock::now(), 0s, 1s);
        const timespec timeout{pause / 1s, pause % 1s / 1ns};
        const bool is_ended = sigtimedwait(&ending_signals_, nullptr, &timeout) > 0;
        const std::vector<control::Process> processes = find_processes(run);
        if (is_ended || processes.empty()) {
            break;
        }
        if (Clock::now() - shown >= between_lines) {
            shown = Clock::now();
            fmt::print(stderr, "{}heapscope: {} of {}: {}{}", is_terminal ? "\r" : "",
                       clock_time(shown - start), clock_time(length_), progress_of(processes),
                       is_terminal ? "\033[K" : "\n");
        }
    }
    std::fputs(is_terminal ? "\r\033[K" : "", stderr);
}

bool AttachedPeriod::detach(AttachedRun& run) const {
    bool is_done = true;
    // A process may fork between the listing and its detach.
    std::set<pid_t> asked;
    for (bool has_asked = true; std::exchange(has_asked, false);) {
        for (const control::Process& process : find_processes(run)) {
            if (!asked.insert(process.pid).second) {
                continue;
            }
            has_asked = true;
            try {
                const control::Reply reply = control::send_command(process, "detach", timeout_);
                run.profiles.insert(control::value_in(reply, "profile"));
                print(fmt::format("process {}: detached\n", process.pid));
            } catch (const control::LeftOut&) {
                // It has ended, and completed its files by that.
            } catch (const std::runtime_error& error) {
                warn(fmt::format("process {}: {}", process.pid, error.what()));
                is_done = false;
            }
        }
    }
    return is_done;
}

}  // namespace heapscope::cli
