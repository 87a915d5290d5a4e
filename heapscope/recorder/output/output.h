#pragma once

#include "heapscope/recorder/output/massif_file.h"
#include "heapscope/recorder/output/profile_writer.h"
#include "heapscope/recorder/process_title.h"

namespace heapscope::recorder {

/// Writes a process's two files and prints its warnings. It gets states through the queue and never
/// sees the accounts, so they can go on changing while it writes. Only the queue is thread-safe.
class Output {
public:
    Output(const protocol::Options& options, const Program& program, const Frames& frames,
           const Sites& sites);

    /// Creates the files, or says why not in `cause`.
    bool open(const Identity& identity, TextBuffer& cause);
    /// Keeps a warning in the files, without printing it.
    void add_note(std::string_view code, std::string_view message);
    /// Call after `open` and the notes that a forked child inherits.
    void begin(const Identity& identity);
    /// Call this in a forked child, which must leave its parent's files alone.
    void forget_parent();

    void write_queued();
    bool has_new_title() const { return title_.has_changed(); }
    void write_title();
    /// See `ProfileWriter`.
    bool may_be_short_lived() const { return profile_->may_be_short_lived(); }
    void pass_time(std::uint64_t wall_us) { profile_->pass_time(wall_us); }
    std::uint64_t last_state_us() const { return last_state_us_; }
    /// The time of the last snapshot that has the program's resident size.
    std::uint64_t last_sample_us() const { return last_sample_us_; }

    /// Completes both files. No site may be added meanwhile.
    void finish(const SnapshotTable& table, format::EndReason reason);

    const ProcessFiles& files() const { return files_; }
    const MassifFile& massif_file() const { return massif_file_; }

    OutputQueue queue;
    ResidentSampler sampler;

private:
    void write(OutputItem& item);
    void write_state(OutputItem& item);
    State with_system_gauges(State state) const;

    const protocol::Options& options_;
    const Program& program_;
    const Frames& frames_;
    const Sites& sites_;
    ProcessFiles files_;
    MassifFile massif_file_;
    /// Made anew in a forked child.
    std::optional<ProfileWriter> profile_;
    ProcessTitle title_;
    std::uint64_t last_state_us_ = 0;
    std::uint64_t last_sample_us_ = 0;
};

}  // namespace heapscope::recorder
