// Sentences on the resident size that the text and the HTML page share. They are not yet printable.
#pragma once

#include "heapscope/analysis/inspections/resident.h"

namespace heapscope::report {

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
