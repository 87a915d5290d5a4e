#pragma once

#include "heapscope/massif/snapshot_choice.h"
#include "heapscope/recorder/stacks/sites.h"

namespace heapscope::recorder {

/// The snapshots of the Massif file, and the schedule of the automatic ones. Their stacks
/// are one log of differences, so that neither taking nor dropping a snapshot copies the live
/// sites.
class SnapshotTable {
public:
    struct Difference {
        SiteId site;
        std::int64_t bytes;
    } __attribute__((packed));

    explicit SnapshotTable(const protocol::Options& options) : options_(options) {}

    bool is_due(std::uint64_t time) const { return time >= next_time_; }
    bool is_new_peak(std::uint64_t total_bytes) const { return total_bytes > peak_to_beat_; }
    std::uint64_t next_time() const { return next_time_; }
    std::uint64_t peak_to_beat() const { return peak_to_beat_; }

    /// Notes a change that the next snapshot includes.
    void log(SiteId site, std::int64_t bytes);

    /// `snapshot.tree` is `empty` to leave the choice to `--detailed-freq`.
    void add_automatic(massif::Snapshot snapshot, std::uint32_t site_count);
    /// The last automatic snapshot. It may fill the table, as no room is needed after it.
    void add_closing(massif::Snapshot snapshot, std::uint32_t site_count);
    void add_requested(massif::Snapshot snapshot, std::uint32_t site_count);
    /// Makes the last snapshot the peak if the program ends at its peak. That snapshot must be up
    /// to date.
    void mark_last_if_peak();

    /// Returns the snapshots that fit `--max-snapshots`.
    Vector<massif::SnapshotEntry> chosen() const;
    /// Returns a few snapshots, of which at most the peak has a tree. This is for a short-lived
    /// child, whose trees would be several times as large as its profile. Explicit options about
    /// snapshots override it.
    Vector<massif::SnapshotEntry> abridged(bool keeps_peak_tree) const;
    /// The first `position` differences add up to an entry's stacks.
    std::span<const Difference> differences() const { return log_; }

private:
    void cull_if_full();
    void move_peak_to(massif::Snapshot& snapshot);
    void drop_off_stride(Vector<massif::SnapshotEntry>& entries) const;
    void compact_log();

    const protocol::Options& options_;
    Vector<massif::SnapshotEntry> entries_;
    Vector<Difference> log_;
    std::size_t compacted_size_ = 0;

    std::uint64_t automatic_count_ = 0;
    std::uint64_t next_time_ = 0;
    std::uint64_t interval_ = 0;
    std::uint64_t since_detailed_ = 0;
    std::uint64_t peak_bytes_ = 0;
    std::uint64_t peak_to_beat_ = 0;

    std::uint64_t requested_total_ = 0;
};

}  // namespace heapscope::recorder
