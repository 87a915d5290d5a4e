#include "heapscope/recorder/output/output.h"

#include "heapscope/format/lacks.h"
#include "heapscope/recorder/messages.h"

namespace heapscope::recorder {

using format::Gauge;

Output::Output(const protocol::Options& options, const Program& program, const Frames& frames,
               const Sites& sites)
    : options_(options),
      program_(program),
      frames_(frames),
      sites_(sites),
      massif_file_(options, program, frames, sites),
      profile_(std::in_place, options, frames, sites, files_),
      title_(program.first_argument, program.has_title) {}

bool Output::open(const Identity& identity, TextBuffer& cause) {
    if (!files_.open(options_, identity, cause)) {
        return false;
    }
    profile_->begin(identity, program_);
    sampler.restart();
    return true;
}

void Output::begin(const Identity& identity) {
    if (!files_.profile.is_open()) {
        massif_file_.add_run(identity.run.view());
    }
    // Write the header now, so that a killed process leaves a recognisable file. A pipe gets none,
    // because it could not be rewritten at the end.
    if (files_.massif.is_open() && files_.massif.is_regular()) {
        if (const int error = massif_file_.write_beginning(files_.massif)) {
            files_.report_failure(files_.massif, error);
        }
    }
}

void Output::forget_parent() {
    queue.drain([](const OutputItem& /*item*/) {});
    files_.close();
    profile_.emplace(options_, frames_, sites_, files_);
    title_.forget();
    last_state_us_ = last_sample_us_ = 0;
}

void Output::write_queued() {
    queue.drain([this](OutputItem& item) { write(item); });
}

void Output::write(OutputItem& item) {
    switch (item.kind) {
        case OutputItem::Kind::state:
            write_state(item);
            break;
        case OutputItem::Kind::recording_switch:
            profile_->add_switch(item.state.flags != 0, item.state.gauges);
            break;
        case OutputItem::Kind::thread:
            profile_->add_thread(item.thread, item.system_id, item.text.view());
            break;
        case OutputItem::Kind::warning:
            print_message(item.text.view());
            add_note(item.code.view(), item.text.view());
            profile_->commit();
            break;
        case OutputItem::Kind::title:
            write_title();
            break;
        case OutputItem::Kind::inspection:
            profile_->add_inspection(std::exchange(item.inspection, {}));
            profile_->commit();
            break;
    }
}

void Output::write_state(OutputItem& item) {
    const std::optional<State> peak =
        item.peak ? std::optional{with_system_gauges(*item.peak)} : std::nullopt;
    last_state_us_ = static_cast<std::uint64_t>(item.state.gauges[Gauge::wall_us]);
    if (files_.profile.is_open()) {
        std::int64_t unmapped = 0;
        for (const MappingChange& change : item.mapping_changes) {
            unmapped += change.counters[format::Counter::allocated_bytes] -
                        change.counters[format::Counter::live_bytes];
        }
        sampler.note_fall(item.state.gauges[Gauge::whole_peak_bytes] - item.whole_bytes, unmapped);
        item.state.flags |= sampler.measure(item.measure, last_state_us_);
    }
    if (item.state.kind != format::StateKind::checkpoint &&
        (item.state.flags & format::state_flag::resident) != 0) {
        last_sample_us_ = last_state_us_;
    }
    if (peak) {
        for (const SiteChanges::Change& change : item.changes) {
            profile_->add_site(change.site, change.until_peak);
        }
        Frees none;
        profile_->add_state(*peak, none);
    }
    for (const SiteChanges::Change& change : item.changes) {
        profile_->add_site(change.site, peak ? change.total - change.until_peak : change.total);
    }
    for (const MappingChange& change : item.mapping_changes) {
        profile_->add_mapping_site(change.site, change.counters);
    }
    profile_->add_state(with_system_gauges(item.state), item.frees);
    profile_->commit();
}

State Output::with_system_gauges(State state) const {
    state.gauges += sampler.gauges();
    return state;
}

void Output::add_note(std::string_view code, std::string_view message) {
    if (format::kind_of_lack(code)) {
        massif_file_.add_lack(code);
    }
    profile_->add_note(code, message);
}

void Output::write_title() {
    if (title_.has_changed()) {
        profile_->add_title(title_.update());
        profile_->commit();
    }
}

void Output::finish(const SnapshotTable& table, format::EndReason reason) {
    write_queued();
    if (OutputFile& file = files_.massif; file.is_open()) {
        const Vector<massif::SnapshotEntry> entries =
            may_be_short_lived() ? table.abridged(reason != format::EndReason::exec)
                                 : table.chosen();
        if (const int error = massif_file_.write(file, entries, table.differences())) {
            files_.report_failure(file, error);
        }
    }
    profile_->end(reason);
}

}  // namespace heapscope::recorder
