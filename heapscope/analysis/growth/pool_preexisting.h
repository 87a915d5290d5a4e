// The rules for pools with blocks from before an attach. Such a block is subtracted with its usable
// size, so the sum's bytes come out too low. These pools are therefore judged by their count of
// blocks, which is exact. The blocks also have no caller, so their frees may offset any line of
// their size class.
#pragma once

#include <set>

#include "heapscope/analysis/growth/pool.h"

namespace heapscope::growth {

/// The pool of `Likeness::size_class`.
class SizeClassPool : public Pool {
public:
    SizeClassPool(const Series& series, const Peers& peers, Rises suspects, TrackList others);

private:
    bool separate_leaks() override;
    bool set_leaks_aside(const WholePool& whole) override;
    bool is_explained(const WholePool& whole) const override;
    bool frees_blocks(const Track& track) const override;
    bool is_judged_alone(const Rise& suspect) const override;
    Verdict verdict_on(const Rise& suspect, LeakSigns signs, const Rises& alike) const override;

    /// The sum's trend, with an estimate of the requested bytes in place of their lower bound.
    Trend requested_gain() const;

    /// Divides the sum's gain among the rises. A rise without frees of its size keeps its whole
    /// rate.
    void share_gain(Rises rises, Trend gain) const;

    /// Whether its size class has too few frees left for it after those of its other suspects.
    bool lacks_frees(const Rise& suspect) const;

    Rises same_line_as(const Rise& suspect, Rises rises) const;

    /// Judges a suspect against frees that have no caller. Returns nothing if the usual rules
    /// apply.
    std::optional<Verdict> verdict_without_callers(const Rise& suspect, LeakSigns signs,
                                                   const Rises& alike) const;

    std::set<std::uint32_t> freeing_lines_;  ///< the causes of the suspects that also free blocks
};

/// The pool of `Likeness::any_size`.
class AnySizePool : public Pool {
public:
    AnySizePool(const Series& series, const Peers& peers, Rises suspects, TrackList others);

private:
    /// The sum must be level in blocks, and in bytes as far as rounding can show. If the blocks are
    /// not level, the bytes must be so whatever the rounding.
    Verdict verdict_on(const Rise& suspect, LeakSigns signs, const Rises& alike) const override;
};

}  // namespace heapscope::growth
