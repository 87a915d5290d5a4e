// The recorder's part in inspections: when one is due, and keeping its result.
#include "heapscope/recorder/recorder.h"

namespace heapscope::recorder {

void Recorder::request_inspection(format::InspectionReason reason) {
    if (active_) {
        due_inspection_ = reason;
    }
}

void Recorder::request_inspection_at_exit() {
    if (options_.inspect) {
        request_inspection(format::InspectionReason::exit);
    }
}

void Recorder::write_inspection(InspectionResult result) {
    result.head.reason = due_inspection_.exchange(no_inspection);
    inspected_totals_ = result.head.totals;
    inspection_refusal_ = {};
    if (const std::string_view problem = result.holders.problem;
        !problem.empty() && std::exchange(scan_problem_, problem) != problem) {
        warn("no-holders",
             TextBuffer::of(
                 "an inspection of this process cannot tell what holds its blocks: ", problem, '.')
                 .view());
    }
    write_state(format::StateKind::checkpoint, StringId::empty, Measure::everything,
                format::state_flag::inspected);
    OutputItem& item = output_.queue.prepare(OutputItem::Kind::inspection);
    item.inspection = std::move(result);
    queue(item);
}

void Recorder::refuse_inspection(std::string_view cause) {
    due_inspection_ = no_inspection;
    if (std::exchange(inspection_refusal_, cause) != cause) {
        warn("no-inspection",
             TextBuffer::of("this process cannot be inspected: ", cause, '.').view());
    }
}

}  // namespace heapscope::recorder
