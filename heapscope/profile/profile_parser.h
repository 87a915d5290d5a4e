#pragma once

#include "heapscope/profile/profile.h"
#include "heapscope/profile/record_stream.h"

namespace heapscope::profile {

struct ReadOptions {
    std::optional<std::uint32_t> thread;  ///< keep only this thread's sites
    bool process_only = false;            ///< stop once it is known who was profiled
};

/// Builds a `Profile` from the bytes of an `.hsp` file, fed in pieces of any size.
class ProfileParser {
public:
    explicit ProfileParser(const std::string& path, const ReadOptions& options = {});

    /// Throws `Error` for a foreign, damaged or newer file.
    void feed(format::Bytes bytes);
    bool finished() const { return records_.finished(); }

    /// What has been read so far.
    const Profile& profile() const { return profile_; }

    /// Ends the input. Throws `Error` if not even the process record was there.
    Profile finish();

private:
    void read_record(const format::Record& record);
    void read_process(format::Cursor& in);
    void read_frames(format::Cursor& in);
    void read_frame(format::Cursor& in);
    void read_stack(format::Cursor& in);
    void read_site(format::Cursor& in);
    /// Those that are added to the counters, which must not overflow.
    void check_gauges(const Gauges& gauges) const;
    void check_frees(format::Cursor& in, std::uint32_t epoch) const;
    void read_state(format::Cursor& in);
    void apply_change(State& state, SiteId id, const Counters& change);
    void read_mapping_changes(format::Cursor& in);
    void apply_mapping_changes(State& state);
    void read_inspection(format::Cursor& in);
    void check_range(std::span<const std::int64_t> counters) const;

    template <typename ReadItem>
    void read_table(format::Cursor& in, std::size_t size, ReadItem read_item);
    template <typename Id>
    Id defined(std::uint64_t number, std::size_t size, std::string_view what) const;
    StringId string_id(std::uint64_t number) const;

    RecordStream records_;
    ReadOptions options_;
    Profile profile_;
    bool has_process_ = false;
    Counters inherited_;
    /// By site, for those outside the heap.
    std::map<SiteId, Counters> mapped_;
    /// For the next state.
    std::vector<SiteChange> mapping_changes_;
    // Reused from record to record.
    std::vector<Location> locations_;
    std::vector<FrameId> frames_;
    std::vector<SiteChange> changes_;
};

}  // namespace heapscope::profile
