// One process as `watch` sees it. It reads only the profile, so watching does not slow the process.
#pragma once

#include "heapscope/analysis/code/model.h"
#include "heapscope/control/processes.h"
#include "heapscope/profile/read.h"

namespace heapscope::watch {

/// What is charged to a function: the stacks that have their cause in it.
struct FunctionFigures {
    const analysis::Place* place = nullptr;
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
    std::int64_t recent_bytes = 0;  ///< the change within the window
};

/// The kind of memory, and the `function_key`.
using FunctionId = std::pair<profile::MemoryKind, std::string_view>;
using FiguresByFunction = std::map<FunctionId, FunctionFigures>;

enum class Life : std::uint8_t {
    running,
    unknown,  ///< on another host, another user's, or in the middle of `exec`
    ended,
    killed,
};

class WatchedProcess {
public:
    WatchedProcess(const std::string& path, analysis::CodeRules rules);

    /// Reads what is new. Throws `Error` for a damaged file.
    void refresh();

    const profile::Profile& profile() const { return follower_.profile(); }
    Life life() const { return life_; }
    bool is_over() const { return life_ == Life::ended || life_ == Life::killed; }
    bool is_recording() const { return recording_; }

    /// The process, if it is here and still writes this profile.
    std::optional<control::Process> writer() const;

    std::int64_t start_unix_us() const { return profile().process.start_unix_us.value_or(0); }
    std::int64_t last_state_unix_us() const;
    /// The last state up to then; an empty one before the first.
    const profile::State& state_at(std::int64_t unix_us) const;
    /// The program's resident size as last measured by then, or else as first measured. Nothing if
    /// it never was.
    std::optional<std::int64_t> resident_at(std::int64_t unix_us) const;

    /// Adds its own sites of all kinds to `figures`, whose keys and places live until the next
    /// refresh.
    void add_figures(FiguresByFunction& figures, std::int64_t window_start_unix_us) const;

private:
    std::size_t states_until(std::int64_t unix_us) const;
    Life find_life() const;
    void model_new_sites();
    void follow_switch();

    std::string path_;
    analysis::CodeRules rules_;
    profile::Follower follower_;
    std::size_t generation_ = 0;
    Life life_ = Life::running;
    bool recording_ = false;
    std::optional<analysis::CodeModel> code_;
    std::size_t sites_in_model_ = 0;
    std::vector<std::string> function_keys_;  ///< by place
};

}  // namespace heapscope::watch
