// What the fuzzer and the seeded tests do with arbitrary bytes.
#pragma once

#include <cstdlib>

#include "heapscope/analysis/ranking.h"
#include "heapscope/analysis/rebuild.h"
#include "heapscope/profile/error.h"
#include "heapscope/profile/read.h"
#include "heapscope/report/inspections/holders_json.h"
#include "heapscope/report/inspections/holders_text.h"
#include "heapscope/report/overview.h"
#include "heapscope/report/process_json.h"

namespace heapscope::fuzz {

/// Recomputes a profile's checksums, so that a mutation gets past them to the parser.
inline void reseal(std::string& file) {
    auto* const bytes = reinterpret_cast<std::uint8_t*>(file.data());
    for (std::size_t at = format::header_bytes; at + 1 < file.size();) {
        format::Cursor in({bytes + at + 1, file.size() - at - 1});
        const std::size_t length = in.count();
        if (!in.ok() || in.remaining() < 1 + length + format::record_crc_bytes) {
            return;
        }
        std::uint8_t* const payload = format::put_record_prefix(
            bytes + at, static_cast<format::RecordType>(bytes[at]), length);
        at = format::put_fixed(payload + length, format::crc32({payload, length})) - bytes;
    }
}

/// Empty if the profile has no scan for pointers.
inline std::string holders_of(const analysis::CodeModel& code) {
    try {
        const std::vector processes{analysis::held_lines_of(code, {.most_lines = 2})};
        report::JsonWriter json;
        report::write_holders(json, processes);
        return report::holders_section(processes, {}) + json.take() +
               report::roots_section(analysis::rank_roots(code, std::nullopt), 2, {});
    } catch (const Error&) {
        return "";
    }
}

/// The bytes' report, in text and JSON, or nothing if the readers refuse them.
inline std::optional<std::string> report_of(std::string_view file) {
    profile::Profile profile;
    try {
        profile = profile::read_source(profile::open_bytes(file), "input");
    } catch (const Error&) {
        return std::nullopt;
    }
    const analysis::CodeModel code(profile);
    analysis::Overview overview({});
    growth::MergedGrowth growth(3);
    std::string text;
    // Twice, for the merged view as well.
    for (int copy = 0; copy < 2; ++copy) {
        overview.add({code, {}});
        growth.add(growth::analyse(code));
        text +=
            report::describe_processes(overview, {}) + report::growth_line(growth, {}) +
            report::describe_rising_causes(growth, {}) + report::draw_overview_graph(overview, {}) +
            report::describe_peak_stacks(overview, {}) + report::draw_resident_graph(overview, {}) +
            report::describe_residency(overview, {});
    }
    analysis::StackTable table = overview.stacks();
    table.add_before(overview.stacks(), analysis::find_counterparts(overview.stacks(), table));
    if (analysis::rank(table, {}).total != profile::Counters{}) {
        std::abort();
    }
    return text + holders_of(code) + report::process_json(profile, overview.processes().front());
}

}  // namespace heapscope::fuzz
