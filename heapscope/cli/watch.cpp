#include <unistd.h>

#include <cstdint>
#include <thread>

#include "heapscope/cli/input_options.h"
#include "heapscope/cli/live_arguments.h"
#include "heapscope/cli/output.h"
#include "heapscope/control/targets.h"
#include "heapscope/profile/inputs.h"
#include "heapscope/watch/screen.h"

namespace heapscope::cli {
namespace {

using Paths = std::vector<std::string>;

constexpr int start_up_polls = 100;
constexpr std::chrono::milliseconds start_up_poll{30};

Paths open_profiles(const std::vector<control::Process>& processes) {
    Paths paths;
    for (const control::Process& process : processes) {
        if (auto path = control::open_profile_of(process.pid)) {
            paths.push_back(std::move(*path));
        }
    }
    return paths;
}

watch::WatchList::Finder finder_for(pid_t pid, control::Reach reach) {
    const std::vector<control::Process> targets = control::find_targets(pid, reach);
    const auto find = [=] {
        return open_profiles(reach == control::Reach::tree ? control::profiled_tree(pid) : targets);
    };
    for (int poll = 0; find().empty(); ++poll) {
        if (poll == start_up_polls) {
            throw Error(
                "process " + std::to_string(pid) +
                " writes no profile: see its --profile-file and --only-process, or try --tree");
        }
        std::this_thread::sleep_for(start_up_poll);
    }
    return find;
}

Paths profiles_among(const Paths& places, const profile::InputFilter& filter) {
    Paths paths;
    for (const profile::Input& input : profile::find_inputs(places, filter).inputs) {
        if (input.has.records && !input.contents) {
            paths.push_back(input.path);
        }
    }
    return paths;
}

watch::WatchList::Finder finder_for(const Paths& places, const profile::InputFilter& filter) {
    if (profiles_among(places, filter).empty()) {
        throw Error(
            "only a profile (.hsp) in a file can be followed; `heapscope report` reads this");
    }
    return [=] {
        try {
            return profiles_among(places, filter);
        } catch (const Error&) {
            return Paths{};  // A file is just being made; the next look will find it whole.
        }
    };
}

class Watch : public Command {
public:
    void declare(Options& options) override {
        options.texts("targets", targets_, "[PID|PATH]",
                      "One process, or profiles and folders [the newest run in this folder]");
        options.flag("--tree", tree_, "With a PID, also every descendant");
        options.numbers("--pid", filter_.pids, "Of the profiles, only those of these processes");
        options.numbers("--rank", filter_.ranks, "Of the profiles, only those of these MPI ranks");
        declare_code(options, rules_);
        options.choice("--sort", order_, {"size", "growth", "blocks"}, "The first order [size]");
        declare_duration(options, "--interval", interval_, "The time between refreshes [1s]");
        declare_duration(options, "--window", view_.window,
                         "Growth is the change in this time [30s]");
        options.number("--count", refreshes_, 1, INT32_MAX, "Leave after N refreshes");
    }

    int run() override {
        using watch::Order;
        view_.style = output_style();
        view_.order = order_ == "size"     ? Order::size
                      : order_ == "growth" ? Order::growth
                                           : Order::blocks;
        watch::WatchList list(finder(), rules_);
        list.refresh();
        if (isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0) {
            if (watch::watch_on_screen(list, view_, interval_, refreshes_)) {
                return exit_fine;
            }
            warn("the full-screen view needs a build with ncurses, and a $TERM that it knows");
        }
        print_lines(list);
        return exit_fine;
    }

private:
    watch::WatchList::Finder finder() const {
        if (targets_.size() == 1 && parse_count(targets_[0])) {
            return finder_for(parse_pid(targets_[0]),
                              tree_ ? control::Reach::tree : control::Reach::process);
        }
        return finder_for(targets_, filter_);
    }

    void print_lines(watch::WatchList& list) const {
        for (std::size_t shown = 1;; ++shown) {
            print(watch::render_plain(list, view_));
            flush_output();
            if (list.is_over() || shown == refreshes_) {
                return;
            }
            std::this_thread::sleep_for(interval_);
            list.refresh();
        }
    }

    Paths targets_;
    bool tree_ = false;
    profile::InputFilter filter_;
    analysis::CodeRules rules_;
    std::string order_ = "size";
    std::chrono::microseconds interval_ = std::chrono::seconds(1);
    std::size_t refreshes_ = 0;
    watch::View view_;
};

const Registration registration({"watch", "Show a running program's heap, live",
                                 "heapscope watch\n"
                                 "heapscope watch 4711 --tree\n"
                                 "heapscope watch --interval 1m >heap.log"},
                                make<Watch>);

}  // namespace
}  // namespace heapscope::cli
