// The call stacks of a page: the sites that matter in full, and the others merged.
#pragma once

#include "heapscope/analysis/numbered_stacks.h"
#include "heapscope/report/html/numbering.h"
#include "heapscope/report/html/sources.h"

namespace heapscope::report::html {

/// A profile's places, one for each function and line, however many addresses they have.
class Places {
public:
    /// What stands in for the frames that the page leaves out.
    static constexpr std::uint32_t hidden_callers = 0;
    static constexpr std::uint32_t hidden_sites = 1;

    Places(const profile::Profile& profile, const std::vector<std::string>& alloc_fns);

    /// Fills `stack`, innermost first and never empty, and returns the origin's position.
    std::size_t stack_of(profile::SiteId site, std::vector<std::uint32_t>& stack);
    /// The place that the site is charged to.
    std::uint32_t line_of(profile::SiteId site);
    const analysis::Place& operator[](std::uint32_t number) const { return places_[number]; }

private:
    std::uint32_t intern(analysis::Place place);

    analysis::NumberedStacks<std::uint32_t> stacks_;
    std::vector<std::optional<std::uint32_t>> lines_;  ///< by site
    Numbering<std::string> numbers_;
    std::vector<analysis::Place> places_;
};

/// Every site is in one *stack* of the tree, so that totals are exact. The first `most_whole` keep
/// all their frames, the next keep the line that they are charged to, and the rest share a stack.
class StackTree {
public:
    StackTree(Places& places, std::span<const profile::SiteId> sites, std::size_t most_whole);

    std::size_t stacks() const { return stacks_.keys().size(); }
    /// Nothing for a site that is not among those given.
    std::optional<std::uint32_t> stack_of(profile::SiteId site) const {
        const std::size_t i = profile::index_of(site);
        return i < stack_by_site_.size() ? stack_by_site_[i] : std::nullopt;
    }

    /// Writes the fields `functions`, `files`, `places`, `nodes`, `stacks` and `sites`.
    void write_fields(JsonWriter& json) const;
    /// The lines of the first `most` places.
    std::vector<SourceLine> source_lines(std::size_t most) const;

private:
    using Pair = std::pair<std::uint32_t, std::uint32_t>;

    std::uint32_t add(const std::vector<std::uint32_t>& stack, std::size_t origin);
    void write_places(JsonWriter& json) const;

    const Places& all_places_;
    Numbering<std::uint32_t> places_;
    Numbering<Pair> nodes_;   ///< the caller's node plus 1, or 0, and the place
    Numbering<Pair> stacks_;  ///< the innermost node, and how many frames lie within the origin
    std::vector<std::optional<std::uint32_t>> stack_by_site_;
    std::optional<std::uint32_t> merged_stack_;
    std::size_t whole_ = 0;
    std::size_t by_line_ = 0;
    std::size_t merged_ = 0;
};

}  // namespace heapscope::report::html
