// How much memory each line of the user's code has in use, in the heap and outside it.
#pragma once

#include <map>

#include "heapscope/analysis/code/model.h"

namespace heapscope::analysis {

/// The sum of the sites of one kind that have their cause on one line.
struct LineUse {
    profile::SiteId site{};  ///< the largest of them, by preference one with a whole stack
    format::SiteUses use;
    /// These two are included in the bytes of `use`.
    std::int64_t unrecorded_bytes = 0;
    std::int64_t inherited_bytes = 0;

    /// The bytes that are resident because of it: its own, and the free ones that it pins.
    std::int64_t footprint() const {
        return use[profile::SiteUse::resident_bytes] + use[profile::SiteUse::pinned_bytes];
    }
};

/// A line with its text, for results that outlive the profile.
struct ListedLine : LineUse {
    CallStack stack;  ///< that of `site`
    profile::MemoryKind kind = profile::MemoryKind::heap;
};

ListedLine listed_line(const CodeModel& code, const LineUse& line);

/// By kind and `line_key`.
using LineUses = std::map<std::pair<profile::MemoryKind, std::string>, LineUse>;

LineUses::key_type line_use_key(const CodeModel& code, profile::SiteId site);

/// Whether to keep the sites that have no stack, and therefore no line.
enum class Stackless : std::uint8_t { left_out, kept };

LineUses uses_by_line(const CodeModel& code, std::span<const profile::InspectedSite> sites,
                      Stackless stackless = Stackless::left_out);

/// The live bytes and blocks at a state, which is all that is known without an inspection.
std::vector<profile::InspectedSite> live_sites_at(const profile::Profile& profile,
                                                  std::size_t state);

/// An inspection's resident size without the profiler's share.
std::int64_t program_resident_bytes(const profile::Inspection& inspection);

}  // namespace heapscope::analysis
