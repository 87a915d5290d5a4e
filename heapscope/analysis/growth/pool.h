// A pool is all the tracks of like blocks, recorded or not, and its sum takes the same tests as any
// group. If that does not grow, the rises among its members may be no growth either.
//
// A noisy sum may not show one small leak among its members. So the more a group looks like a leak
// by itself, the more exactly the frees have to match it.
#pragma once

#include <algorithm>
#include <set>

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/likeness.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {

using Rises = std::vector<Rise*>;

/// Appends those of the rises to `tracks`.
TrackList tracks_of(const Rises& rises, TrackList tracks = {});

/// How much a group looks like a leak.
enum class Looks : std::uint8_t {
    mortal,    ///< its old blocks die too, as those of a population that is taking over
    immortal,  ///< they do not, which a long life would explain as well
    leak,      ///< and it keeps them in an exact rhythm, or while its other blocks die young
};

class Pool {
public:
    /// `others` are the members that are no suspects.
    Pool(const Series& series, const Peers& peers, Rises suspects, TrackList others,
         Likeness likeness);

    /// Returns whether the members balance so exactly that no other pool has a use for them.
    bool settle();

private:
    /// A member that has lost some of its blocks in the second half.
    struct Source {
        std::uint32_t track;
        double freed;
        bool is_spare;  ///< it only frees, and no other stack of its line takes its place
    };

    void add_up();

    /// How much of the sum's movement goes away without a suspect, as a sum of squares.
    double share_in_sum(const Rise& rise) const;

    /// The suspect whose changes the sum follows best, and whether another does so as well.
    std::pair<Rise*, bool> likeliest_leak() const;

    Rises set_aside_of(Rises all) const;

    /// If the sum grows, some suspects may be leaks and the others healthy. The leaks are the few
    /// that account for the sum's changes, or if noise hides that, those that look the part.
    /// Returns whether they account for the changes.
    bool set_leaks_aside();

    /// A population that takes another's place gains blocks, and at random.
    bool is_exact_leak(const Rise& rise) const;

    Looks looks_of(const Rise& rise) const;

    /// What they gained in the second half.
    double rise_of(const Rise& rise) const;

    double rise_of(const Rises& rises) const;

    /// Whether there are enough frees for a suspect.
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

    /// On a suspect, given that the sum does not grow. `alike` are those that it is measured with.
    Verdict verdict_on(const Rise& suspect, Looks looks, const Rises& alike) const;

    void name_the_frees() const;

    // For pools with blocks from before an attach, in pool_preexisting.cpp.

    /// The sum's trend, with an estimate of the requested bytes in place of their lower bound.
    Trend requested_gain() const;
    /// Those for which there are no frees of their size keep their whole rate.
    void share_gain(Rises rises, Trend gain) const;
    /// Whether the frees of its size class leave it uncovered, once the other suspects of that
    /// class have had theirs.
    bool lacks_frees(const Rise& suspect) const;
    Rises same_line_as(const Rise& suspect, Rises rises) const;
    /// Nothing if the usual rules are to decide.
    std::optional<Verdict> verdict_without_callers(const Rise& suspect, Looks looks,
                                                   const Rises& alike) const;
    /// Without any likeness, the sum must be level both in blocks and in bytes, as far as rounding
    /// lets those be known, or else in bytes however they were rounded.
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
