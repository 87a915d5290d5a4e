// The recorder and the life of the process: its start, the passing of time, fork and its end.
#include "heapscope/format/lacks.h"
#include "heapscope/recorder/messages.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {
namespace {

using format::StateKind;

constexpr std::uint64_t checkpoint_interval_us = 500'000;
constexpr std::uint64_t trigger_interval_us = 10'000;

}  // namespace

Recorder::Recorder(const protocol::Options& options, const Program& program)
    : options_(options),
      program_(program),
      clock_(options.time_unit, program.coarse_monotonic_us),
      frames_(options),
      accounts_(sites_),
      title_(program.first_argument),
      identity_(options, program),
      massif_file_(options, program, frames_, sites_),
      table_(std::in_place, options),
      profile_(std::in_place, options, frames_, sites_, outputs_) {}

bool Recorder::open(TextBuffer& cause) {
    if (!is_selected(options_, program_.arguments[0])) {
        return true;
    }
    if (!open_files(cause)) {
        return false;
    }
    if (!options_.dump_trigger.empty()) {
        dump_trigger_.watch(absolute_path(options_.dump_trigger, identity_));
    }
    set_recording(options_.record_from_start);
    return true;
}

bool Recorder::open_files(TextBuffer& cause) {
    active_ = outputs_.open(options_, identity_, cause);
    if (active_) {
        next_timed_us_ = options_.snapshot_every_us;
        profile_->begin(identity_, program_);
        for (const Lack& lack : lacks_) {
            profile_->add_note(frames_.strings[lack.code], frames_.strings[lack.message]);
        }
        if (!outputs_.profile.is_open()) {
            massif_file_.add_run(identity_.run.view());
        }
        // Its header, so that a killed process leaves a file that says what it is. A pipe could
        // not take that back.
        if (outputs_.massif.is_regular()) {
            if (const int error = massif_file_.write_beginning(outputs_.massif)) {
                outputs_.report_failure(outputs_.massif, error);
            }
        }
    }
    return active_;
}

void Recorder::begin() {
    begun_ = true;
    take_first_snapshot();
    if (active_ && !automatic_) {
        write_state(StateKind::checkpoint, StringId::empty, true);
    }
}

void Recorder::tick(bool woke) {
    if (!active_ || (options_.snapshot_every_us == 0 && !dump_trigger_.is_set() &&
                     !has_unwritten_changes() && !profile_->is_young())) {
        return;
    }
    const std::uint64_t now = clock_.read_wall_us();
    profile_->pass_time(now);
    if (dump_trigger_.is_set() && (woke || now - last_look_us_ >= trigger_interval_us)) {
        last_look_us_ = now;
        if (dump_trigger_.was_touched()) {
            request_snapshot({});
        }
    }
    if (const std::uint64_t every = options_.snapshot_every_us;
        every != 0 && now >= next_timed_us_) {
        next_timed_us_ = (now / every + 1) * every;
        if (clock_.has_started()) {
            take_automatic(massif::Tree::detailed, StateKind::timed);
        }
    }
    // The title has a timer of its own, since frequent snapshots put off the checkpoints for good.
    if (now >= next_title_us_ && title_.has_changed()) {
        next_title_us_ = now + checkpoint_interval_us;
        write_title();
    }
    if (now >= last_written_us() + checkpoint_interval_us) {
        write_checkpoint();
    }
}

bool Recorder::has_unwritten_state() const {
    return !accounts_.ledger.changes().empty() ||
           flags() != (last_written_.flags & format::state_flag::recording) ||
           accounts_.unrecorded.bytes != last_written_.gauges[format::Gauge::unrecorded_bytes] ||
           accounts_.whole_peak_bytes() != last_written_.gauges[format::Gauge::whole_peak_bytes];
}

void Recorder::checkpoint() {
    write_title();
    write_checkpoint();
}

void Recorder::write_title() {
    if (title_.has_changed()) {
        profile_->add_title(title_.update());
        profile_->commit();
    }
}

void Recorder::write_checkpoint() {
    if (outputs_.profile.is_open() && has_unwritten_state()) {
        write_state(StateKind::checkpoint, StringId::empty,
                    last_written_us() >= last_measured_us_ + checkpoint_interval_us / 2);
    }
}

void Recorder::become_forked_child() {
    identity_.become_forked_child();
    if (!active_) {
        return;
    }
    outputs_.close();
    sites_.inherit_all();
    accounts_.inherit_all();
    clock_.reset();
    table_.emplace(options_);
    profile_.emplace(options_, frames_, sites_, outputs_);
    peak_.reset();
    snapshot_is_current_ = has_snapshot_since_stop_ = false;
    last_written_ = {};
    known_threads_.clear();
    last_total_ = total_bytes();
    title_.forget();
    requested_count_ = last_look_us_ = last_measured_us_ = next_title_us_ = 0;
    if (TextBuffer cause; !open_files(cause)) {
        print_message((cause << ". Process " << identity_.pid << " is not recorded.").view());
        recording_ = automatic_ = false;
        return;
    }
    if (recording_) {
        profile_->add_switch(true, gauges());
    }
    begin();
}

void Recorder::finish(format::EndReason reason) {
    if (!active_) {
        return;
    }
    if (!options_.disable_auto_snapshots) {
        if (!snapshot_is_current_) {
            table_->add_closing(write_state(StateKind::automatic, StringId::empty, true),
                                accounts_.ledger.site_count());
        }
        table_->mark_last_if_peak();
    }
    write_title();
    write_state(StateKind::checkpoint, StringId::empty, true);
    write_massif_file(profile_->is_young() ? table_->abridged(reason != format::EndReason::exec)
                                           : table_->chosen());
    profile_->end(reason);
}

void Recorder::resume() {
    if (active_) {
        write_state(StateKind::checkpoint, StringId::empty, false);
    }
}

void Recorder::write_massif_file(std::span<const massif::SnapshotEntry> entries) {
    OutputFile& file = outputs_.massif;
    if (file.is_open()) {
        if (const int error = massif_file_.write(file, entries, table_->differences())) {
            outputs_.report_failure(file, error);
        }
    }
}

void Recorder::warn(std::string_view code, std::string_view message) {
    if (format::kind_of_lack(code)) {
        const Lack lack{frames_.strings.intern(code), frames_.strings.intern(message)};
        if (std::ranges::find(lacks_, lack) != lacks_.end()) {
            return;
        }
        lacks_.push_back(lack);
        massif_file_.add_lack(code);
    }
    print_message(message);
    profile_->add_note(code, message);
    profile_->commit();
}

}  // namespace heapscope::recorder
