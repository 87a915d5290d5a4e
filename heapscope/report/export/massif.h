// Exports a profile in Massif's format, with the same writer that the recorder uses.
#pragma once

#include <functional>

#include "heapscope/analysis/code/model.h"
#include "heapscope/massif/writer.h"
#include "heapscope/protocol/options.h"

namespace heapscope::report::exports {

using Sink = std::function<void(std::string_view)>;

/// The profiler's options, such as `--threshold=0`, that replace those of the run.
using MassifRequest = std::vector<std::string>;

/// What a file's header says, and the settings for its snapshots.
struct MassifStyle {
    MassifStyle(const profile::Profile& profile, const MassifRequest& request);

    /// Notes the lacks in the header, so that `check` does not pass on the exported file either.
    void add_lacks(const std::vector<profile::Lack>& lacks);

    std::vector<std::string> description;
    std::string command;
    std::string time_unit;
    bool has_heap = true;
    bool pages = false;
    bool only_requested = false;
    /// Otherwise files are shown without their folders, as Massif does.
    bool whole_paths = false;
    Percent threshold;
    std::size_t max_snapshots = 0;
    std::size_t detailed_frequency = 0;
};

/// Writes the header at once, and then one snapshot at a time.
class MassifOutput final : massif::Symbols {
public:
    MassifOutput(const MassifStyle& style, const analysis::StackIndex& index, const Sink& sink);

    void write(massif::Snapshot snapshot, std::span<const massif::WeighedStack> stacks);

private:
    std::uint32_t stack_count() const override;
    std::uint32_t frame(std::uint32_t stack, std::size_t depth) const override;
    std::uint64_t address(std::uint32_t frame) const override;
    std::size_t location_count(std::uint32_t) const override { return 1; }
    Location location(std::uint32_t frame, std::size_t) const override;

    const MassifStyle& style_;
    const analysis::StackIndex& index_;
    std::vector<analysis::Place> places_;  ///< the index's, made printable
    const Sink& sink_;
    massif::Writer writer_;
};

/// A state's figures, without a tree.
massif::Snapshot massif_figures(const profile::Profile& profile, std::size_t state);

/// Walks forward through a profile's states, keeping each site's live bytes.
class LiveStacks {
public:
    /// Adds the stacks of `code` to `index`, whose numbers the results have.
    LiveStacks(const analysis::CodeModel& code, analysis::StackIndex& index);

    /// The process's own stacks. `state` may not be earlier than in the call before.
    std::vector<massif::WeighedStack> at(std::size_t state);

private:
    const profile::Profile& profile_;
    std::vector<analysis::StackId> stack_of_site_;
    std::vector<std::optional<std::int64_t>> bytes_;  ///< nothing until the site first allocates
    std::size_t next_state_ = 0;
};

/// Throws `Error` if the export would have no snapshot, since ms_print fails on such a file.
void require_history(const profile::Profile& profile);

/// Writes one process's history. The profile must have passed `require_history`.
void write_massif(const analysis::CodeModel& code, const MassifStyle& style, const Sink& sink);

}  // namespace heapscope::report::exports
