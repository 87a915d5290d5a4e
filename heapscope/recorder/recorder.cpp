// The recorder's events, switch and snapshots.
#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {

using format::Gauge;
using format::StateKind;

SiteId Recorder::site_of(const StackBuilder& builder, std::uint32_t thread) {
    if (builder.ignored()) {
        return SiteId::ignored;
    }
    known_threads_.grow_to(thread + 1);
    if (!std::exchange(known_threads_[thread], true)) {
        const host::ThreadIdentity identity = host::current_thread();
        profile_->add_thread(thread, identity.system_id, identity.name.view());
    }
    return sites_.intern(builder.stack(), thread);
}

void Recorder::reallocated(const Block& before, const Block& after, bool temporary) {
    const auto replace = [&](Accounts& accounts) {
        accounts.remove(before, temporary);
        accounts.add(after);
    };
    if (is_own(before.site) || is_own(after.site)) {
        compound_event(is_own(before.site) && (after.bytes < before.bytes || !is_own(after.site)),
                       replace);
    } else {
        replace(accounts_);
    }
}

void Recorder::stacks_resized(std::int64_t bytes) {
    if (!begun_) {
        return;
    }
    if (bytes < 0) {
        before_fall();
    }
    // The part of the main stack that was there at the start is given back too.
    stack_bytes_ = std::max<std::int64_t>(stack_bytes_ + bytes, 0);
    after_own_event();
}

bool Recorder::set_recording(bool on) {
    if (!active_ || on == recording_) {
        return recording_;
    }
    recording_ = on;
    const bool first_start = !clock_.has_started();
    if (first_start) {
        clock_.start();
        accounts_.keeps_tallies = true;
    }
    clock_.read_wall_us();
    profile_->add_switch(on, gauges());
    if (first_start) {
        automatic_ = !options_.disable_auto_snapshots;
        take_first_snapshot();
    }
    // It shows what the last step did. A switch that flips in a hot loop writes no more states
    // than the snapshots do.
    if (!on && std::exchange(has_snapshot_since_stop_, false)) {
        write_checkpoint();
    }
    return !on;
}

void Recorder::take_first_snapshot() {
    if (begun_ && automatic_) {
        take_automatic(massif::Tree::empty);
    }
}

void Recorder::request_snapshot(std::string_view name) {
    if (active_) {
        ++requested_count_;
        table_->add_requested(
            write_state(StateKind::requested, frames_.strings.intern(name), false),
            accounts_.ledger.site_count());
    }
}

void Recorder::take_automatic(massif::Tree tree, StateKind kind) {
    massif::Snapshot snapshot = write_state(kind, StringId::empty, true);
    snapshot.tree = tree;
    table_->add_automatic(snapshot, accounts_.ledger.site_count());
}

massif::Snapshot Recorder::write_state(StateKind kind, StringId name, bool measure_system) {
    const std::uint64_t wall_us = clock_.read_wall_us();
    State state{kind, flags(), name, gauges()};
    if (const auto use = measure_system ? host::memory_use() : std::nullopt) {
        state.flags |= format::state_flag::system;
        state.gauges[Gauge::resident_bytes] = static_cast<std::int64_t>(use->resident_bytes);
        state.gauges[Gauge::mapped_bytes] = static_cast<std::int64_t>(use->mapped_bytes);
        state.gauges[Gauge::profiler_mapped_bytes] =
            static_cast<std::int64_t>(use->profiler_mapped_bytes);
        last_measured_us_ = wall_us;
    }
    // Unlike the sizes it needs no /proc, and a time that stood still would look like idling.
    if (measure_system) {
        state.gauges[Gauge::processor_us] = static_cast<std::int64_t>(host::processor_time_us());
    }
    if (accounts_.is_at_new_peak()) {
        accounts_.mark_peak();
        state.flags |= format::state_flag::peak;
        peak_.reset();
    }

    Ledger& ledger = accounts_.ledger;
    if (peak_) {
        for (const Ledger::Change& change : ledger.changes()) {
            profile_->add_site(change.site, ledger.until_peak(change));
        }
        Frees none;
        profile_->add_state(*peak_, none);
    }
    for (const Ledger::Change& change : ledger.changes()) {
        profile_->add_site(change.site,
                           peak_ ? change.total - ledger.until_peak(change) : change.total);
        if (is_own(change.site)) {
            table_->log(change.site, change.total[format::Counter::live_bytes]);
        }
    }
    profile_->add_state(state, accounts_.frees);
    profile_->commit();

    ledger.settle();
    accounts_.frees.clear();
    // The last epoch never ends, since no block may be born later than the present.
    if ((kind == StateKind::requested || kind == StateKind::timed) &&
        accounts_.epoch != UINT32_MAX) {
        ++accounts_.epoch;
    }
    peak_.reset();
    last_written_ = state;
    if (kind != StateKind::checkpoint) {
        snapshot_is_current_ = true;
        has_snapshot_since_stop_ = has_snapshot_since_stop_ || recording_;
    }
    return massif_snapshot(state.gauges, massif::Tree::empty);
}

/// The system's gauges keep their last values, which costs no space.
format::Gauges Recorder::gauges() {
    format::Gauges now = last_written_.gauges;
    clock_.fill(now);
    now[Gauge::extra_bytes] = accounts_.extra_bytes;
    now[Gauge::stack_bytes] = stack_bytes_;
    now[Gauge::unrecorded_bytes] = accounts_.unrecorded.bytes;
    now[Gauge::unrecorded_blocks] = accounts_.unrecorded.blocks;
    now[Gauge::epoch] = accounts_.epoch;
    now[Gauge::whole_peak_bytes] = accounts_.whole_peak_bytes();
    return now;
}

massif::Snapshot Recorder::massif_snapshot(const format::Gauges& now, massif::Tree tree) const {
    return {static_cast<std::uint64_t>(now[Gauge::time]),
            static_cast<std::uint64_t>(accounts_.own.bytes),
            static_cast<std::uint64_t>(accounts_.extra_bytes),
            static_cast<std::uint64_t>(stack_bytes_), tree};
}

int Recorder::write_present_snapshot(OutputFile& file, massif::Tree tree) {
    Vector<SnapshotTable::Difference> live;
    for (std::uint32_t site = sites_.inherited_count(); site < sites_.count(); ++site) {
        live.push_back({SiteId{site}, accounts_.ledger.live(SiteId{site}).bytes});
    }
    const massif::SnapshotEntry entry{massif_snapshot(gauges(), tree), true, live.size(),
                                      sites_.count()};
    return massif_file_.write(file, {&entry, 1}, live);
}

int Recorder::write_all_snapshots(OutputFile& file) const {
    return massif_file_.write(file, table_->chosen(), table_->differences());
}

}  // namespace heapscope::recorder
