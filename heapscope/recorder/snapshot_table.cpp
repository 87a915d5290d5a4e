#include "heapscope/recorder/snapshot_table.h"

#include <bit>

namespace heapscope::recorder {

void SnapshotTable::log(SiteId site, std::int64_t bytes) {
    constexpr std::size_t slack = std::size_t{1} << 15;
    if (bytes == 0) {
        return;
    }
    if (log_.size() > compacted_size_ + compacted_size_ / 2 + slack) {
        compact_log();
    }
    log_.push_back({site, bytes});
}

void SnapshotTable::add_automatic(massif::Snapshot snapshot, std::uint32_t site_count) {
    if (snapshot.tree == massif::Tree::peak) {
        move_peak_to(snapshot);
    } else if (since_detailed_ + 1 >= options_.detailed_frequency) {
        snapshot.tree = massif::Tree::detailed;
    }
    since_detailed_ = snapshot.tree == massif::Tree::empty ? since_detailed_ + 1 : 0;
    entries_.push_back({snapshot, false, log_.size(), site_count});
    ++automatic_count_;
    cull_if_full();
    next_time_ = snapshot.time + interval_;
}

void SnapshotTable::add_closing(massif::Snapshot snapshot, std::uint32_t site_count) {
    // After an `exec` that failed, an earlier closing snapshot may have filled it.
    cull_if_full();
    snapshot.tree = massif::Tree::detailed;
    entries_.push_back({snapshot, false, log_.size(), site_count});
    ++automatic_count_;
}

void SnapshotTable::cull_if_full() {
    if (automatic_count_ >= options_.max_snapshots) {
        interval_ = cull_automatic(entries_, automatic_count_ / 2);
        automatic_count_ -= automatic_count_ / 2;
        // With an interval of 0, each of the thousands of events in a millisecond would get a
        // snapshot.
        if (options_.time_unit == protocol::TimeUnit::milliseconds) {
            interval_ = std::max<std::uint64_t>(interval_, 1);
        }
    }
}

void SnapshotTable::add_requested(massif::Snapshot snapshot, std::uint32_t site_count) {
    snapshot.tree = massif::Tree::detailed;
    entries_.push_back({snapshot, true, log_.size(), site_count, requested_total_++});
    if (entries_.size() - automatic_count_ > 6 * options_.max_snapshots) {
        drop_off_stride(entries_);
    }
}

/// Keeps every Nth requested snapshot: more than the file has room for, so that the final choice
/// can still be even.
void SnapshotTable::drop_off_stride(Vector<massif::SnapshotEntry>& entries) const {
    const std::uint64_t stride = std::bit_ceil(requested_total_ / (4 * options_.max_snapshots) + 1);
    if (stride == 1) {
        return;
    }
    const std::uint64_t largest = largest_requested(entries)->ordinal;
    entries.erase_if([&](const massif::SnapshotEntry& entry) {
        return entry.requested && (entry.ordinal & (stride - 1)) != 0 && entry.ordinal != largest &&
               entry.ordinal + 1 != requested_total_ && entry.snapshot.tree != massif::Tree::peak;
    });
}

Vector<massif::SnapshotEntry> SnapshotTable::chosen() const {
    Vector<massif::SnapshotEntry> entries;
    entries.append(entries_);
    drop_off_stride(entries);
    fit_snapshots(entries, options_.max_snapshots);
    return entries;
}

Vector<massif::SnapshotEntry> SnapshotTable::abridged(bool keeps_peak_tree) const {
    constexpr std::size_t few_snapshots = 10;
    Vector<massif::SnapshotEntry> entries = chosen();
    if (std::ranges::any_of(options_.given, [](std::string_view option) {
            return option.starts_with("--detailed-freq=") || option.starts_with("--max-snapshots=");
        })) {
        return entries;
    }
    fit_snapshots(entries, few_snapshots);
    for (massif::SnapshotEntry& entry : entries) {
        if (entry.snapshot.tree != massif::Tree::peak || !keeps_peak_tree) {
            entry.snapshot.tree = massif::Tree::empty;
        }
    }
    return entries;
}

void SnapshotTable::mark_last_if_peak() {
    massif::SnapshotEntry& last = entries_.back();
    if (last.snapshot.total_bytes() > peak_bytes_) {
        last.position = log_.size();
        move_peak_to(last.snapshot);
    }
}

void SnapshotTable::move_peak_to(massif::Snapshot& snapshot) {
    for (massif::SnapshotEntry& entry : entries_) {
        if (entry.snapshot.tree == massif::Tree::peak) {
            entry.snapshot.tree = massif::Tree::detailed;
        }
    }
    snapshot.tree = massif::Tree::peak;
    peak_bytes_ = snapshot.total_bytes();
    peak_to_beat_ = peak_bytes_ + options_.peak_inaccuracy.of(peak_bytes_);
}

/// Sums each site's differences between one detailed snapshot and the next.
void SnapshotTable::compact_log() {
    Vector<std::int64_t> sums;
    std::size_t read = 0;
    std::size_t written = 0;
    const auto merge_until = [&](std::size_t end) {
        for (std::size_t i = read; i < end; ++i) {
            sums.grow_to(index_of(log_[i].site) + 1);
            sums[index_of(log_[i].site)] += log_[i].bytes;
        }
        for (; read < end; ++read) {
            const SiteId site = log_[read].site;
            if (const std::int64_t sum = std::exchange(sums[index_of(site)], 0)) {
                log_[written++] = {site, sum};
            }
        }
        return written;
    };
    for (massif::SnapshotEntry& entry : entries_) {
        if (entry.snapshot.tree != massif::Tree::empty) {
            entry.position = merge_until(entry.position);
        }
    }
    compacted_size_ = merge_until(log_.size());
    log_.shrink_to(compacted_size_);
}

}  // namespace heapscope::recorder
