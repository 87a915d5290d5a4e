// The call stacks of a page: the sites that matter in full, and the others merged.
#pragma once

#include <array>
#include <set>

#include "heapscope/analysis/code/model.h"
#include "heapscope/analysis/numbering.h"
#include "heapscope/report/html/sources.h"

namespace heapscope::report::html {

/// Every site maps to one stack of the tree, so that totals are exact. The first `most_whole` sites
/// keep all their frames, the next keep only their origin and their cause, and the rest share one
/// stack. The sites that `--ignore` leaves out share another. A cause is kept with all its sites or
/// with none, so its figures are exact too.
class StackTree {
public:
    /// The causes whose `line_key` is in `kept_causes` stay, however small they are.
    StackTree(const analysis::CodeModel& code, std::span<const profile::SiteId> sites,
              std::size_t most_whole, std::set<std::string> kept_causes);

    std::size_t stacks() const { return stacks_.keys().size(); }
    /// Nothing for a site that is not among those given.
    std::optional<std::uint32_t> stack_of(profile::SiteId site) const {
        return stack_by_site_[profile::index_of(site)];
    }

    /// Writes the fields `functions`, `texts`, `places`, `nodes`, `stacks` and `sites`.
    void write_fields(JsonWriter& json) const;
    /// The lines of the first `most` places.
    std::vector<SourceLine> source_lines(std::size_t most) const;

private:
    using Pair = std::pair<std::uint32_t, std::uint32_t>;

    /// Places that stand for what the page leaves out. They are numbered behind the model's.
    enum class StandIn : std::uint8_t { callers, sites, ignored };

    analysis::PlaceId id_of(StandIn stand_in) const;
    const analysis::Place& place(analysis::PlaceId id) const;
    std::uint32_t add(std::span<const analysis::PlaceId> stack, std::uint32_t origin = 0,
                      std::uint32_t cause = 0);
    std::uint32_t add_without_callers(const analysis::Stack& stack);
    void write_places(JsonWriter& json) const;

    const analysis::CodeModel& code_;
    analysis::Numbering<analysis::PlaceId> places_;
    analysis::Numbering<Pair> nodes_;  ///< the caller's node plus 1, or 0, and the place
    /// The innermost node, and the levels of the origin and the cause.
    analysis::Numbering<std::array<std::uint32_t, 3>> stacks_;
    std::vector<std::optional<std::uint32_t>> stack_by_site_;
    std::optional<std::uint32_t> merged_stack_;
    std::optional<std::uint32_t> ignored_stack_;
    std::size_t whole_ = 0;
    std::size_t by_line_ = 0;
    std::size_t merged_ = 0;
};

}  // namespace heapscope::report::html
