#pragma once

#include "heapscope/profile/profile.h"
#include "heapscope/profile/record_stream.h"

namespace heapscope::profile {

struct ReadOptions {
    std::optional<std::uint32_t> thread;  ///< keep only this thread's sites
    bool process_only = false;            ///< stop after the process record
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
    /// Checks the gauges that are later added to counters, so that the sums cannot overflow.
    void check_gauges(const Gauges& gauges) const;
    void read_frees(format::Cursor& in, State& state) const;
    void read_state(format::Cursor& in);
    void apply_change(State& state, SiteId id, const Counters& change);
    void read_mapping_changes(format::Cursor& in);
    void apply_mapping_changes(State& state);
    void read_inspection(format::Cursor& in);
    void read_holders(format::Cursor& in);
    Root read_root(format::Cursor& in) const;
    Link read_link(format::Cursor& in, std::size_t earlier_links) const;
    void check_range(std::span<const std::int64_t> counters, std::int64_t least = 0) const;

    /// `size` is that of the table which the items are added to.
    template <typename ReadItem>
    void read_table(format::Cursor& in, std::size_t size, ReadItem read_item) {
        for (std::size_t left = read_table_size(in, size); left > 0 && in.ok(); --left) {
            read_item();
        }
    }
    std::size_t read_table_size(format::Cursor& in, std::size_t size) const;

    template <typename Id>
    Id defined(std::uint64_t number, std::size_t size, std::string_view what) const {
        if (number >= size) {
            refuse_undefined(number, what);
        }
        return static_cast<Id>(number);
    }
    void refuse_undefined(std::uint64_t number, std::string_view what) const;
    /// Reads an optional id, which is stored as the id plus 1, or as 0 if it is missing.
    template <typename Id>
    std::optional<Id> read_optional(format::Cursor& in, std::size_t size,
                                    std::string_view what) const;
    StringId string_id(std::uint64_t number) const;
    SiteId site_id(std::uint64_t number) const;
    Location read_location(format::Cursor& in) const;
    std::int64_t read_amount(format::Cursor& in) const;
    /// Whether the site is of the thread that was asked for.
    bool is_wanted(SiteId id) const;

    RecordStream records_;
    ReadOptions options_;
    Profile profile_;
    bool has_process_ = false;
    Counters inherited_;
    /// The counters of each site outside the heap.
    std::map<SiteId, Counters> mapped_;
    /// The changes from `mappings` records, which apply to the next state.
    std::vector<SiteChange> mapping_changes_;
    // Reused from record to record.
    std::vector<Location> locations_;
    std::vector<FrameId> frames_;
    std::vector<SiteChange> changes_;
};

}  // namespace heapscope::profile
