#include "heapscope/report/inspections/occasion.h"

#include <fmt/format.h>

#include <array>

#include "heapscope/report/summary.h"

namespace heapscope::report {

using analysis::InspectionMoment;
using profile::InspectionReason;

std::string describe_occasion(const InspectionMoment& inspection) {
    const InspectionReason reason = inspection.reason;
    if (reason == InspectionReason::step) {
        return describe_moment(inspection.moment);
    }
    return fmt::format("{}, {} into the run",
                       reason == InspectionReason::exit   ? "exit"
                       : reason == InspectionReason::stop ? "the stop of recording"
                                                          : "a requested inspection",
                       format_duration(inspection.moment.state.gauges[profile::Gauge::wall_us]));
}

std::vector<std::string> inspection_footnotes(const InspectionMoment& inspection,
                                              std::size_t count) {
    std::vector<std::string> notes;
    if (inspection.is_in_teardown) {
        notes.emplace_back(
            "This inspection came at the program's end, when it may have freed what it held. For "
            "one while it works, take snapshots or use VALGRIND_INSPECT_HEAP.");
    }
    if (count > 1) {
        notes.push_back(fmt::format("This is inspection:{} of 0 to {}; --at chooses another.",
                                    inspection.index, count - 1));
    }
    return notes;
}

void write_inspection(JsonWriter& json, const std::optional<InspectionMoment>& inspection) {
    if (!inspection) {
        json.null();
        return;
    }
    constexpr std::array reasons{"request", "step", "stop", "exit"};
    json.begin_object()
        .field("index", inspection->index)
        .field("reason", reasons.at(profile::index_of(inspection->reason) - 1))
        .field("in_teardown", inspection->is_in_teardown)
        .end();
}

std::string describe_origin(const analysis::LineUse& line) {
    const auto mark = [&](std::int64_t bytes, std::string_view word) {
        const bool is_part = bytes < line.use[profile::SiteUse::bytes];
        return bytes == 0 ? "" : fmt::format(", {}{}", is_part ? "partly " : "", word);
    };
    return mark(line.unrecorded_bytes, "unrecorded") + mark(line.inherited_bytes, "inherited");
}

}  // namespace heapscope::report
