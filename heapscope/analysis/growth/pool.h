// A pool is a set of tracks with like blocks, recorded or not. Its suspects are the members that
// rise, and its sources are the members that fall. The pool's sum takes the same tests as any
// group. If the sum does not grow, the suspects may only be replacing other blocks.
//
// A noisy sum can hide one small leak. So the more a suspect looks like a leak by itself, the more
// exactly the frees have to match it.
#pragma once

#include <algorithm>

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/likeness.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {

using Rises = std::vector<Rise*>;

/// Returns `tracks` with the tracks of the rises appended.
TrackList tracks_of(const Rises& rises, TrackList tracks = {});

/// How much a group looks like a leak.
enum class LeakSigns : std::uint8_t {
    none,    ///< it frees its old blocks, as a population does that replaces another
    weak,    ///< it does not, but a long lifetime would explain that too
    strong,  ///< it rises in an exact rhythm, or keeps some blocks while the others die young
};

/// Has the rules for blocks whose sizes and callers are known. pool_preexisting.h overrides some of
/// them for blocks from before an attach.
class Pool {
public:
    /// `others` are the members that are not suspects.
    Pool(const Series& series, const Peers& peers, Rises suspects, TrackList others,
         Likeness likeness);
    virtual ~Pool() = default;

    /// Updates the suspects' verdicts and rates. Returns whether the members balance so exactly
    /// that their frees must not be used in another pool.
    bool settle();

protected:
    /// A member that has lost some of its blocks in the second half.
    struct Source {
        std::uint32_t track;
        double freed;
        bool is_spare;  ///< it only frees, and no other stack of its line takes its place
    };

    /// The pool as it was before any suspect was set aside.
    struct WholePool {
        Rises suspects;
        double range = 0;  ///< of the sum, in the second half
        double blocks_rate = 0;
    };

    /// Computes the sum of the present members, and the verdict on it.
    void add_up();

    /// Returns whether the leaks were found; see `set_leaks_aside`.
    virtual bool separate_leaks();

    /// Whether the suspects that have been set aside account for the whole pool's changes.
    virtual bool is_explained(const WholePool& whole) const;

    /// Whether a suspect's track has freed blocks more than once.
    virtual bool frees_blocks(const Track& track) const { return track.freeing_steps > 1; }

    /// Whether a suspect that looks like a leak is compared with the sum's noise by itself.
    virtual bool is_judged_alone(const Rise& /*suspect*/) const { return true; }

    /// Returns by how much the sum of the pool's squared changes would fall without this suspect.
    double share_in_sum(const Rise& rise) const;

    /// Returns the suspect that explains most of the sum's changes, and whether another ties with
    /// it.
    std::pair<Rise*, bool> likeliest_leak() const;

    /// Returns those of `all` that are suspects no longer.
    Rises set_aside_of(Rises all) const;

    /// If the sum grows, some suspects may leak while others are healthy. This removes the leaks
    /// from `suspects_`. They are the few that explain the sum's changes or, if noise hides that,
    /// those with the strongest signs of a leak. Returns whether they explain the changes.
    virtual bool set_leaks_aside(const WholePool& whole);

    /// Whether it rises in an exact rhythm, or in bytes alone. Blocks that replace others do
    /// neither: their count rises, and at random.
    bool is_exact_leak(const Rise& rise) const;

    LeakSigns leak_signs_of(const Rise& rise) const;

    /// Returns the gain in the second half of the span.
    double rise_of(const Rise& rise) const;

    double rise_of(const Rises& rises) const;

    /// Whether the sources that `counts` accepts have freed enough to offset a suspect.
    template <typename Counts>
    bool is_covered(const Rise& suspect, Counts counts) const {
        double wanted = threshold::least_freed_share * rise_of(suspect);
        return std::ranges::any_of(sources_, [&](const Source& source) {
            return counts(source, series_.tracks[suspect.tracks[0]]) &&
                   (wanted -= source.freed) <= 0;
        });
    }

    bool overlaps(const Source& source, const Track& own) const;

    bool has_like_frees(const Rise& suspect) const;

    /// Judges a suspect, given that the sum does not grow. Its rise is compared with the sum's
    /// noise together with those of `alike`.
    virtual Verdict verdict_on(const Rise& suspect, LeakSigns signs, const Rises& alike) const;

    /// Marks each cleared suspect as a transfer or a replacement.
    void mark_offsets() const;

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
    bool others_allocate_ = false;  ///< a member that is no suspect still allocates

    Changes sum_;
    Curve level_;
    Trend trend_;
    Verdict verdict_ = Verdict::growing;
};

}  // namespace heapscope::growth
