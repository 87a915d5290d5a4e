#include "heapscope/recorder/control.h"

namespace heapscope::recorder {
namespace {

void write_switch(const Recorder& recorder, TextBuffer& reply) {
    reply << "recording: " << (recorder.is_recording() ? "on\n" : "off\n");
}

void write_recorded(const Recorder& recorder, TextBuffer& reply) {
    reply << "recorded_bytes: " << recorder.accounts().own().bytes
          << "\nrecorded_blocks: " << recorder.accounts().own().blocks
          << "\nrequested_snapshots: " << recorder.requested_count() << '\n';
}

void write_stats(Recorder& recorder, TextBuffer& reply) {
    const Accounts& accounts = recorder.accounts();
    reply << "pid: " << recorder.identity().pid << '\n';
    write_switch(recorder, reply);
    write_recorded(recorder, reply);
    reply << "peak_bytes: " << accounts.peak_bytes()
          << "\ninherited_bytes: " << accounts.total(Total::inherited_bytes)
          << "\nunrecorded_bytes: ";
    if (recorder.program().is_attached) {
        reply << "unknown\n";
    } else {
        reply << accounts.unrecorded_bytes() << '\n';
    }
    if (const std::optional<MemoryUse> use = recorder.sampler().memory_use()) {
        reply << "resident_bytes: " << use->resident_bytes
              << "\nmapped_bytes: " << use->mapped_bytes << "\nprofiler_mapped_bytes: ";
        if (const std::uint64_t bytes = host::profiler_mapped_bytes(); bytes == 0) {
            reply << "unknown\n";
        } else {
            reply << bytes << '\n';
        }
    }
    if (recorder.outputs().profile.is_open()) {
        reply << "profile: " << OneLine{recorder.outputs().profile.path()} << '\n';
    }
}

/// The gain is measured in the resident size, because releasing pages that were never touched gains
/// nothing.
void release(Recorder& recorder, TextBuffer& reply) {
    const auto resident = [&] {
        return recorder.sampler().memory_use().value_or(MemoryUse{}).resident_bytes;
    };
    const std::int64_t before = resident();
    host::release_free_heap();
    reply << "released_bytes: " << before - std::min(before, resident()) << '\n';
}

void inspect(Recorder& recorder, TextBuffer& reply) {
    recorder.request_inspection(format::InspectionReason::request);
    host::inspect_now();
    if (!recorder.inspection_refusal().empty()) {
        reply << "error: it cannot be inspected: " << recorder.inspection_refusal() << '\n';
        return;
    }
    reply << "resident_bytes: " << recorder.inspected_totals()[format::InspectionTotal::resident]
          << '\n';
}

}  // namespace

TextBuffer run_control_command(Recorder& recorder, protocol::ControlCommand command,
                               std::string_view argument) {
    TextBuffer reply;
    if (!recorder.is_active()) {
        reply << "error: this process is not profiled: "
              << (recorder.options().only_process.empty() ? "its files could not be created\n"
                                                          : "--only-process leaves it out\n");
        return reply;
    }
    switch (command) {
        case protocol::ControlCommand::start:
        case protocol::ControlCommand::stop:
            recorder.set_recording(command == protocol::ControlCommand::start);
            write_switch(recorder, reply);
            break;
        case protocol::ControlCommand::request_snapshot:
            recorder.request_snapshot(argument);
            write_recorded(recorder, reply);
            break;
        case protocol::ControlCommand::stats:
            write_stats(recorder, reply);
            break;
        case protocol::ControlCommand::release:
            release(recorder, reply);
            break;
        case protocol::ControlCommand::inspect:
            inspect(recorder, reply);
            break;
        case protocol::ControlCommand::detach:
            reply << "error: it runs under Valgrind, which cannot let go of it; `stop` ends the "
                     "recording\n";
            break;
    }
    // A stop or a snapshot may have made an inspection due.
    if (recorder.is_inspection_due()) {
        host::inspect_now();
    }
    // Write now, because the process may stay idle. Another thread may have finished the files
    // while the host had released its locks.
    if (!recorder.is_finished()) {
        recorder.checkpoint();
    }
    return reply;
}

}  // namespace heapscope::recorder
