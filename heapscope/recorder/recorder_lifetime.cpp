// The recorder and the life of the process: its start, the passing of time, fork and its end.
#include "heapscope/format/lacks.h"
#include "heapscope/recorder/messages.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {

using format::StateKind;

Recorder::Recorder(const protocol::Options& options, const Program& program)
    : options_(options),
      program_(program),
      identity_(options, program),
      frames_(options),
      clock_(options.time_unit, program.coarse_monotonic_us),
      table_(std::in_place, options),
      output_(options, program, frames_, sites_),
      timers_(options, output_) {}

bool Recorder::open(TextBuffer& cause) {
    if (!is_selected(options_, program_.arguments[0])) {
        return true;
    }
    if (!open_files(cause)) {
        return false;
    }
    if (!options_.dump_trigger.empty()) {
        timers_.watch(absolute_path(options_.dump_trigger, identity_));
    }
    set_recording(options_.record_from_start);
    return true;
}

bool Recorder::open_files(TextBuffer& cause) {
    active_ = output_.open(identity_, cause);
    if (active_) {
        for (const Lack& lack : lacks_) {
            output_.add_note(frames_.strings[lack.code], frames_.strings[lack.message]);
        }
        output_.begin(identity_);
        timers_.restart();
    }
    has_profile_ = outputs().profile.is_open();
    return active_;
}

void Recorder::begin() {
    begun_ = true;
    take_first_snapshot();
    if (active_ && !automatic_) {
        write_state(StateKind::checkpoint, StringId::empty, Measure::process);
    }
}

void Recorder::tick(bool woke) {
    // The resident size changes without any heap event, so ticks check whether a sample is due.
    // Reading the clock at every wake would be too slow.
    const bool looks_for_sample = automatic_ && (!woke || ++quiet_ticks_ % 16 == 0);
    if (active_ && (timers_.are_set() || looks_for_sample || has_unwritten_changes() ||
                    output_.may_be_short_lived())) {
        take(look_at_timers(woke));
    }
}

DueStates Recorder::look_at_timers(bool woke) {
    return timers_.advance_to(clock_.peek_wall_us(), woke);
}

void Recorder::take(DueStates due) {
    clock_.read_wall_us();
    stride_.interrupt();
    if (due.requested) {
        request_snapshot({});
    }
    if (due.timed && clock_.has_started()) {
        take_automatic(massif::Tree::detailed, StateKind::timed);
        count_step(timed_count_++);
    } else if (due.sample && automatic_ && has_profile_ &&
               (due.resident_has_moved || has_unsampled_mappings_ || has_mapping_changes())) {
        write_state(StateKind::checkpoint, StringId::empty, Measure::step,
                    format::state_flag::sample);
    }
    if (due.checkpoint) {
        write_checkpoint();
    }
}

bool Recorder::has_unwritten_state() const {
    return !accounts_.ledger.changes.empty() || has_mapping_changes() ||
           accounts_.ledger.frees.preexisting.size() > 0 ||
           flags() != (last_written_.flags & format::state_flag::recording) ||
           accounts_.unrecorded_bytes() != last_written_.gauges[format::Gauge::unrecorded_bytes] ||
           accounts_.whole_peak_bytes() != last_written_.gauges[format::Gauge::whole_peak_bytes] ||
           accounts_.whole_peak_slack_bytes() !=
               last_written_.gauges[format::Gauge::whole_peak_slack_bytes];
}

void Recorder::checkpoint() {
    queue_title();
    write_checkpoint();
}

void Recorder::queue_title() {
    if (output_.has_new_title()) {
        queue(output_.queue.prepare(OutputItem::Kind::title));
    }
}

void Recorder::write_checkpoint() {
    if (has_profile_ && has_unwritten_state()) {
        const bool measures = last_written_us() >= last_measured_us_ + checkpoint_interval_us / 2;
        write_state(StateKind::checkpoint, StringId::empty,
                    measures ? Measure::process : Measure::nothing);
    }
}

void Recorder::become_forked_child() {
    identity_.become_forked_child();
    if (!active_) {
        return;
    }
    output_.forget_parent();
    sites_.inherit_all();
    accounts_.inherit_all(sites_.count());
    LockedMappings()->inherit_all();
    steps_ = {};
    timed_count_ = stop_count_ = 0;
    due_inspection_ = no_inspection;
    clock_.reset();
    stride_.interrupt();
    table_.emplace(options_);
    peak_.reset();
    finished_ = snapshot_is_current_ = has_snapshot_since_stop_ = false;
    last_written_ = {};
    known_threads_.clear();
    last_total_ = total_bytes();
    last_measured_us_ = requested_count_ = switch_count_ = merge_count_ = share_renewal_count_ = 0;
    if (TextBuffer cause; !open_files(cause)) {
        print_message((cause << ". Process " << identity_.pid << " is not recorded.").view());
        recording_ = automatic_ = false;
        return;
    }
    if (recording_) {
        write_switch();
    }
    begin();
}

void Recorder::finish(format::EndReason reason) {
    if (!active_) {
        return;
    }
    if (!options_.disable_auto_snapshots) {
        if (!snapshot_is_current_) {
            const massif::Snapshot last =
                write_state(StateKind::automatic, StringId::empty, Measure::everything);
            table_->add_closing(last, accounts_.site_count());
        }
        table_->mark_last_if_peak();
    }
    queue_title();
    write_state(StateKind::checkpoint, StringId::empty, Measure::everything);
    output_.finish(*table_, reason);
    finished_ = true;
}

void Recorder::resume() {
    finished_ = false;
    if (active_) {
        write_state(StateKind::checkpoint, StringId::empty, Measure::nothing);
    }
}

void Recorder::warn(std::string_view code, std::string_view message) {
    if (format::kind_of_lack(code)) {
        const Lack lack{frames_.strings.intern(code), frames_.strings.intern(message)};
        if (std::ranges::find(lacks_, lack) != lacks_.end()) {
            return;
        }
        lacks_.push_back(lack);
    }
    OutputItem& item = output_.queue.prepare(OutputItem::Kind::warning);
    item.code = TextBuffer::of(code);
    item.text = TextBuffer::of(message);
    queue(item);
}

}  // namespace heapscope::recorder
