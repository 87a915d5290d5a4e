#pragma once

#include "heapscope/recorder/output/definitions.h"
#include "heapscope/recorder/output/inherited_sums.h"
#include "heapscope/recorder/output/process_files.h"
#include "heapscope/recorder/output/queue.h"
#include "heapscope/recorder/output/state_encoder.h"
#include "heapscope/recorder/output/thinning.h"

namespace heapscope::recorder {

/// Writes one process's profile, and keeps its history within `--max-profile-size`. Without an open
/// file, as after a failed write, it does nothing.
class ProfileWriter {
public:
    ProfileWriter(const protocol::Options& options, const Frames& frames, const Sites& sites,
                  ProcessFiles& files)
        : options_(options),
          sites_(sites),
          files_(files),
          definitions_(frames, sites, unwritten_) {}

    void begin(const Identity& identity, const Program& program);

    /// Adds a site's differences to the next state.
    void add_site(SiteId site, const format::Counters& changes);
    void add_mapping_site(SiteId site, const format::Counters& changes);
    void add_state(State state, Frees& frees);
    void add_inspection(const InspectionResult& inspection);
    void add_switch(bool recording, const format::Gauges& gauges);
    void add_thread(std::uint32_t number, std::uint64_t system_id, std::string_view name);
    void add_note(std::string_view code, std::string_view message);
    void add_title(std::string_view title);

    /// Puts all that was added into the file, where it survives a kill.
    void commit();
    void end(format::EndReason reason);

    /// Whether this is the profile of a forked child that may yet prove short-lived.
    bool may_be_short_lived() const { return may_be_short_lived_ && is_open(); }
    /// Tells the process's age between two states. A child stops counting as short-lived after two
    /// seconds, at its first requested or timed snapshot or inspection, or when its profile needs
    /// thinning.
    void pass_time(std::uint64_t wall_us);

private:
    bool is_open() const { return files_.profile.is_open(); }
    void write_out();
    void itemize_inherited();
    void thin();
    void check(int error);

    const protocol::Options& options_;
    const Sites& sites_;
    ProcessFiles& files_;
    Encoder unwritten_;
    Encoder payload_;
    Definitions definitions_;
    StateEncoder state_;
    bool may_be_short_lived_ = false;
    /// Set while the file has sums in place of the inherited sites.
    std::optional<InheritedSums> inherited_;
    /// The changes of inherited mappings, which are held back while the child may be short-lived.
    WordMap<format::Counters> held_mappings_;
    format::Gauges gauges_;
    format::Header header_;
    HistoryGrid grid_;
    StateMarks marks_;
    /// The checkpoints and titles written since the last thinning.
    std::uint64_t checkpoint_bytes_ = 0;
    /// What thinning could not shrink.
    std::uint64_t irreducible_history_bytes_ = 0;
};

}  // namespace heapscope::recorder
