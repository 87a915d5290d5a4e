// The recorder's events and snapshots, and starting and stopping the recording.
#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {

using format::Gauge;
using format::StateKind;

SiteId Recorder::site_of(const StackBuilder& builder, std::uint32_t thread, std::uint8_t flags) {
    if (builder.ignored()) {
        return SiteId::ignored;
    }
    known_threads_.grow_to(thread + 1);
    if (!std::exchange(known_threads_[thread], true)) {
        host::ThreadIdentity identity = host::current_thread();
        OutputItem& item = output_.queue.prepare(OutputItem::Kind::thread);
        item.thread = thread;
        item.system_id = identity.system_id;
        item.text = std::move(identity.name);
        queue(item);
    }
    return sites_.intern(builder.stack(), thread, flags);
}

SiteId Recorder::unrecorded_site(FrameId caller, std::uint8_t flags) {
    return sites_.intern({&caller, caller != FrameId::none ? 1U : 0U}, 0,
                         static_cast<std::uint8_t>(flags | format::site_flag::unrecorded));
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
    // The main stack can shrink below its size at the start, which was never counted.
    stack_bytes_ = std::max<std::int64_t>(stack_bytes_ + bytes, 0);
    after_own_event();
}

void Recorder::after_merge(bool then_fell) {
    accounts_.raise_whole_peak();
    last_total_ = total_bytes();
    snapshot_is_current_ = snapshot_is_current_ && accounts_.ledger.changes.empty();
    if (then_fell) {
        before_fall();
    }
}

void Recorder::note_merge(const Totals& rise, std::uint64_t moved_bytes,
                          std::uint64_t share_renewals) {
    accounts_.note_possible_rise(rise);
    clock_.add_bytes(moved_bytes);
    clock_.read_wall_us();
    ++merge_count_;
    share_renewal_count_ += share_renewals;
}

Limits Recorder::limits() {
    keep_exact_peak();
    Limits limits{.basis = accounts_.ledger.basis, .counts_bytes = clock_.counts_bytes()};
    const auto set_room = [&](Total level, std::int64_t peak) {
        limits.room[level] = peak - accounts_.total(level);
    };
    set_room(Total::whole_bytes, accounts_.whole_peak_bytes());
    set_room(Total::own_bytes, accounts_.peak_bytes());
    set_room(Total::own_and_extra_bytes,
             automatic_ ? static_cast<std::int64_t>(table_->peak_to_beat()) : Limits::unlimited);
    if (automatic_) {
        limits.snapshot_deadline = clock_.deadline_for(table_->next_time());
    }
    return limits;
}

void Recorder::mark_peak() {
    accounts_.mark_peak();
    peak_ = {.flags = flags() | format::state_flag::peak, .gauges = gauges()};
}

bool Recorder::set_recording(bool on) {
    if (!active_ || on == recording_) {
        return recording_;
    }
    recording_ = on;
    const bool first_start = !clock_.has_started();
    if (first_start) {
        clock_.start();
        accounts_.ledger.basis.keeps_tallies = true;
    }
    clock_.read_wall_us();
    write_switch();
    if (first_start) {
        automatic_ = !options_.disable_auto_snapshots;
        take_first_snapshot();
    }
    // A checkpoint at a stop shows what the last step did. It is written only if there has been a
    // snapshot since the last stop, so that stopping in a hot loop stays cheap.
    if (!on && std::exchange(has_snapshot_since_stop_, false)) {
        write_checkpoint();
    }
    // After the first 16 stops, only stops 32, 64, ... are inspected, in case they are in a loop.
    if (!on && options_.inspect && (++stop_count_ <= 16 || std::has_single_bit(stop_count_))) {
        request_inspection(format::InspectionReason::stop);
    }
    return !on;
}

void Recorder::write_switch() {
    constexpr std::uint64_t max_switches = 10'000;
    if (++switch_count_ <= max_switches) {
        OutputItem& item = output_.queue.prepare(OutputItem::Kind::recording_switch);
        item.state = {.flags = flags(), .gauges = gauges()};
        queue(item);
    }
}

void Recorder::take_first_snapshot() {
    if (begun_ && automatic_) {
        take_automatic(massif::Tree::empty);
    }
}

void Recorder::request_snapshot(std::string_view name) {
    if (active_) {
        ++requested_count_;
        const std::uint64_t step = steps_.next(name);
        const massif::Snapshot snapshot =
            write_state(StateKind::requested, frames_.strings.intern(name),
                        is_step_to_measure(step) ? Measure::step : Measure::if_cheap);
        table_->add_requested(snapshot, accounts_.site_count());
        count_step(step);
    }
}

void Recorder::count_step(std::uint64_t step) {
    if (options_.inspect && is_step_to_inspect(step)) {
        request_inspection(format::InspectionReason::step);
    }
}

void Recorder::take_automatic(massif::Tree tree, StateKind kind) {
    massif::Snapshot snapshot = write_state(kind, StringId::empty, Measure::process);
    snapshot.tree = tree;
    table_->add_automatic(snapshot, accounts_.site_count());
}

massif::Snapshot Recorder::write_state(StateKind kind, StringId name, Measure measure,
                                       std::uint64_t more_flags) {
    const std::uint64_t wall_us = clock_.read_wall_us();
    stride_.interrupt();
    OutputItem& item = output_.queue.prepare(OutputItem::Kind::state);
    take_mapping_changes(item.mapping_changes);
    State state{kind, flags() | more_flags, name, gauges()};
    has_unsampled_mappings_ = kind == StateKind::checkpoint &&
                              (more_flags & format::state_flag::sample) == 0 &&
                              (has_unsampled_mappings_ || !item.mapping_changes.empty());
    if (measure == Measure::process || measure == Measure::everything) {
        last_measured_us_ = wall_us;
    }
    if (accounts_.is_at_new_peak()) {
        accounts_.mark_peak();
        state.flags |= format::state_flag::peak;
        peak_.reset();
    }

    item.state = last_written_ = state;
    item.peak = std::exchange(peak_, std::nullopt);
    item.measure = measure;
    item.whole_bytes = accounts_.total(Total::whole_bytes);
    accounts_.settle(item.changes, item.frees);
    for (const SiteChanges::Change& change : item.changes) {
        if (is_own(change.site)) {
            table_->log(change.site, change.total[format::Counter::live_bytes]);
        }
    }
    queue(item);

    // The epoch saturates, because wrapping round would make live blocks seem to come from the
    // future.
    if (std::uint32_t& epoch = accounts_.ledger.basis.epoch;
        (kind == StateKind::requested || kind == StateKind::timed) && epoch != UINT32_MAX) {
        ++epoch;
    }
    if (kind != StateKind::checkpoint) {
        snapshot_is_current_ = true;
        has_snapshot_since_stop_ = has_snapshot_since_stop_ || recording_;
    }
    return massif_snapshot(state.gauges, massif::Tree::empty);
}

void Recorder::take_mapping_changes(Vector<MappingChange>& changes) {
    changes.clear();
    if (!has_mapping_changes()) {
        return;
    }
    const LockedMappings mappings;
    mappings->move_changes_to(changes);
    reserved_bytes_ = mappings->reserved_bytes();
    for (MappingChange& change : changes) {
        if (change.site == SiteId::unrecorded) {
            change.site =
                change.kind == MappingKind::stack ? unrecorded_stacks_ : unrecorded_mappings_;
        }
    }
}

void Recorder::queue(OutputItem& item) {
    output_.queue.push(item);
    if (!defers_writing_) {
        output_.write_queued();
    }
}

/// Returns the gauges that the recorder knows. `Output` adds those that come from the system.
format::Gauges Recorder::gauges() {
    format::Gauges now;
    clock_.fill(now);
    now[Gauge::extra_bytes] = accounts_.extra_bytes();
    now[Gauge::stack_bytes] = stack_bytes_;
    now[Gauge::unrecorded_bytes] = accounts_.unrecorded_bytes();
    now[Gauge::unrecorded_blocks] = accounts_.total(Total::unrecorded_blocks);
    now[Gauge::epoch] = accounts_.ledger.basis.epoch;
    now[Gauge::whole_peak_bytes] = accounts_.whole_peak_bytes();
    now[Gauge::merges] = static_cast<std::int64_t>(merge_count_);
    now[Gauge::share_renewals] = static_cast<std::int64_t>(share_renewal_count_);
    now[Gauge::peak_slack_bytes] = accounts_.peak_slack_bytes();
    now[Gauge::whole_peak_slack_bytes] = accounts_.whole_peak_slack_bytes();
    now[Gauge::reserved_bytes] = reserved_bytes_;
    return now;
}

massif::Snapshot Recorder::massif_snapshot(const format::Gauges& now, massif::Tree tree) const {
    return {static_cast<std::uint64_t>(now[Gauge::time]),
            static_cast<std::uint64_t>(accounts_.own().bytes),
            static_cast<std::uint64_t>(accounts_.extra_bytes()),
            static_cast<std::uint64_t>(stack_bytes_), tree};
}

int Recorder::write_present_snapshot(OutputFile& file, massif::Tree tree) {
    Vector<SnapshotTable::Difference> live;
    for (std::uint32_t site = sites_.inherited_count(); site < sites_.count(); ++site) {
        live.push_back({SiteId{site}, accounts_.live(SiteId{site}).bytes});
    }
    const massif::SnapshotEntry entry{massif_snapshot(gauges(), tree), true, live.size(),
                                      sites_.count()};
    return output_.massif_file().write(file, {&entry, 1}, live);
}

int Recorder::write_all_snapshots(OutputFile& file) const {
    return output_.massif_file().write(file, table_->chosen(), table_->differences());
}

}  // namespace heapscope::recorder
