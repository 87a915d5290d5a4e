// A pool is a set of tracks with like blocks, recorded or not. Its suspects are the members that
// rise, and its sources are the members that fall. The pool's sum takes the same tests as any
// group. If the sum does not grow, the suspects may only be replacing other blocks.
//
// A noisy sum can hide one small leak. So the more a suspect looks like a leak by itself, the more
// exactly the frees have to match it.
#pragma once

#include <algorithm>
#include <set>

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/likeness.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {

using Rises = std::vector<Rise*>;

/// Returns `tracks` with the tracks of the rises appended.
TrackList tracks_of(const Rises& rises, TrackList tracks = {});

/// How much a group looks like a leak.
enum class Looks : std::uint8_t {
    mortal,    ///< its old blocks die too, as those of a population that is taking over
    immortal,  ///< they do not, which a long life would explain as well
    leak,      ///< and it keeps them in an exact rhythm, or while its other blocks die young
};

class Pool {
public:
    /// `others` are the members that are not suspects.
    Pool(const Series& series, const Peers& peers, Rises suspects, TrackList others,
         Likeness likeness);

    /// Updates the suspects' verdicts and rates. Returns whether the members balance so exactly
    /// that their frees must not be used in another pool.
    bool settle();

private:
    /// A member that has lost some of its blocks in the second half.
    struct Source {
        std::uint32_t track;
        double freed;
        bool is_spare;  ///< it only frees, and no other stack of its line takes its place
    };

    void add_up();

    /// Returns by how much the sum of the pool's squared changes would fall without this suspect.
    double share_in_sum(const Rise& rise) const;

    /// Returns the suspect that explains most of the sum's changes, and whether another ties with
    /// it.
    std::pair<Rise*, bool> likeliest_leak() const;

    Rises set_aside_of(Rises all) const;

    /// If the sum grows, some suspects may leak while others are healthy. This removes the leaks
    /// from `suspects_`. They are the few that explain the sum's changes or, if noise hides that,
    /// those with the strongest signs of a leak. Returns whether they explain the changes.
    bool set_leaks_aside();

    /// Whether it rises in an exact rhythm, or in bytes alone. Blocks that replace others do
    /// neither: their count rises, and at random.
    bool is_exact_leak(const Rise& rise) const;

    Looks looks_of(const Rise& rise) const;

    /// Returns the gain in the second half of the span.
    double rise_of(const Rise& rise) const;

    double rise_of(const Rises& rises) const;

    /// Whether the sources that `counts` accepts have freed enough to offset a suspect.
    template <typename Counts>
    bool is_covered(const Rise& suspect, Counts counts) const {
        double wanted = threshold::covered * rise_of(suspect);
        return std::ranges::any_of(sources_, [&](const Source& source) {
            return counts(source, series_.tracks[suspect.tracks[0]]) &&
                   (wanted -= source.freed) <= 0;
        });
    }

    bool overlaps(const Source& source, const Track& own) const;

    bool has_like_frees(const Rise& suspect) const;

    /// Judges a suspect, given that the sum does not grow. Its rise is compared with the sum's
    /// noise together with those of `alike`.
    Verdict verdict_on(const Rise& suspect, Looks looks, const Rises& alike) const;

    void name_the_frees() const;

    // For pools with blocks from before an attach, in pool_preexisting.cpp.

    /// The sum's trend, with an estimate of the requested bytes in place of their lower bound.
    Trend requested_gain() const;
    /// Divides the sum's gain among the rises. A rise without frees of its size keeps its whole
    /// rate.
    void share_gain(Rises rises, Trend gain) const;
    /// Whether the frees of its size class leave it uncovered, once the other suspects of that
    /// class have had theirs.
    bool lacks_frees(const Rise& suspect) const;
    Rises same_line_as(const Rise& suspect, Rises rises) const;
    /// Judges a suspect against frees that have no caller. Returns nothing if the usual rules
    /// apply.
    std::optional<Verdict> verdict_without_callers(const Rise& suspect, Looks looks,
                                                   const Rises& alike) const;
    /// Whether frees of any size offset a suspect. The sum must be level in blocks, and in bytes as
    /// far as rounding can show. If the blocks are not level, the bytes must be so whatever the
    /// rounding.
    bool is_replaced_by_any(const Rise& suspect) const;

    const Series& series_;
    const Peers& peers_;
    double end_;
    Rises suspects_;
    TrackList others_;
    Likeness likeness_;
    bool is_one_line_;
    bool is_widest_;
    Quantity quantity_;
    std::vector<Source> sources_;
    bool has_bystanders_ = false;
    /// With `Likeness::size_class`, the causes of the suspects that also free blocks.
    std::set<std::uint32_t> mortal_lines_;

    Changes sum_;
    Curve level_;
    Trend trend_;
    Verdict verdict_ = Verdict::growing;
};

}  // namespace heapscope::growth
