// What the resident size consists of, in words and in JSON.
#pragma once

#include "heapscope/analysis/inspections/resident.h"
#include "heapscope/report/json.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// One process in full, or a row for each of several and then the largest in full.
std::string resident_section(std::span<const analysis::Residency> processes, const Style& style);

/// The same for `report`, where a process without an inspection takes one sentence. Empty if the
/// resident size was never measured.
std::string brief_resident_section(std::span<const analysis::Residency> processes,
                                   const Style& style);

/// Writes the object of `heapscope resident --json`.
void write_resident(JsonWriter& json, std::span<const analysis::Residency> processes);

/// The process that is shown in full. There must be one.
const analysis::Residency& largest_of(std::span<const analysis::Residency> processes);

// The text and the HTML page share the following. Their results are not yet printable.

struct ResidentPart {
    std::string_view name;
    std::int64_t bytes = 0;
    std::string meaning;
    bool is_detail = false;  ///< of the part before it
};

/// Returns the known parts. Those that are not details add up to the resident size.
std::vector<ResidentPart> resident_parts(const analysis::Residency& process);

/// `129 MiB, or 126 MiB without the profiler, at snapshot 9, step 8`
std::string describe_resident_size(const analysis::Residency& process);

/// Sentences on the allocator's part: what can be given back, and who pins the rest.
std::vector<std::string> explain_allocator(const analysis::Residency& process);

/// Sentences on what is not in the parts, and on what cannot be told.
std::vector<std::string> resident_footnotes(const analysis::Residency& process);

/// `heap`, `mapping, unrecorded`
std::string describe_site_kind(const analysis::ListedLine& site);

}  // namespace heapscope::report
