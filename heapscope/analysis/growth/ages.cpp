// The ages test. The noise in a busy site's size hides a small leak, but leaked blocks grow old and
// the others do not.
//
// In a bounded population, blocks reach a given age as often as blocks beyond that age are freed,
// whatever the distribution of lifetimes. So a sign test can compare two counts: the survivors,
// which have reached the age and are still live, and the blocks that were beyond that age at an
// earlier time and have been freed since.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "heapscope/analysis/growth/evidence.h"
#include "heapscope/analysis/growth/sign_test.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

constexpr std::size_t most_bins = 32;
/// The ages that are tried, as shares of the span.
constexpr std::array old_ages{1.0 / 8, 1.0 / 4, 1.0 / 3, 5.0 / 12, 1.0 / 2, 2.0 / 3};
/// The test needs this many survivors to be significant, and more samples than this to show how
/// they are spread.
constexpr std::size_t fewest = 8;

struct Amount {
    double blocks = 0;
    double bytes = 0;
};

/// Which blocks were alive when. Births and times are in bins, of which 0 is the first sample.
class LifeTable {
public:
    LifeTable(const Series& series, std::span<const std::uint32_t> tracks, const Changes& changes) {
        // Widths that are powers of two line up with the cohorts in the profile.
        const std::vector<std::uint32_t>& samples = series.aged_samples;
        const std::size_t width = std::bit_ceil((samples.size() + most_bins - 1) / most_bins);
        for (std::size_t i = 0; i < samples.size(); i += width) {
            ends_.push_back(samples[i]);
        }
        ends_.back() = samples.back();
        alive_.resize(ends_.size());
        is_exact_.assign(ends_.size(), true);
        fill(changes, deaths_of(series, tracks), series.positions);
    }

    std::size_t last() const { return ends_.size() - 1; }
    std::uint32_t last_sample_of(std::size_t bin) const { return ends_[bin]; }
    /// The blocks born up to the bin `birth` that were alive at the end of the bin `time`.
    Amount born_by(std::size_t birth, std::size_t time) const { return sums_[time][birth]; }
    /// The same for the blocks born in the bin `birth` alone, which must not be 0.
    double alive(std::size_t birth, std::size_t time) const {
        return born_by(birth, time).blocks - born_by(birth - 1, time).blocks;
    }
    double survivors_of(std::size_t birth) const { return alive_[birth].blocks; }
    bool is_exact_up_to(std::size_t birth) const { return is_exact_[0] && is_exact_[birth]; }
    double dead() const { return dead_; }
    double mean_life() const { return lives_ / std::max(dead_, 1.0); }

private:
    static std::vector<Deaths> deaths_of(const Series& series,
                                         std::span<const std::uint32_t> tracks) {
        std::vector<Deaths> deaths;
        for (const std::uint32_t index : tracks) {
            const Track& track = series.tracks[index];
            deaths.insert(deaths.end(), track.deaths.begin(), track.deaths.end());
            for (const Change& change : track.changes) {
                if (track.kind != Track::Kind::own && change.step > 0) {
                    deaths.push_back(
                        {change.step, 0, 0, static_cast<float>(-change.blocks), -change.bytes});
                }
            }
        }
        if (tracks.size() > 1) {
            std::ranges::stable_sort(deaths, {}, &Deaths::step);
        }
        return deaths;
    }

    std::size_t bin_of(std::uint32_t step) const {
        return static_cast<std::size_t>(std::ranges::lower_bound(ends_, step) - ends_.begin());
    }

    void fill(const Changes& changes, const std::vector<Deaths>& deaths,
              std::span<const double> positions) {
        auto change = changes.begin();
        auto dead = deaths.begin();
        for (std::size_t time = 0; time < ends_.size(); ++time) {
            Amount& born = alive_[time];
            for (; change != changes.end() && change->step <= ends_[time]; ++change) {
                born = {born.blocks + change->blocks, born.bytes + change->bytes};
            }
            const auto first_dead = dead;
            for (; dead != deaths.end() && dead->step <= ends_[time]; ++dead) {
                born = {born.blocks + dead->blocks, born.bytes + dead->bytes};
            }
            for (const Deaths& some : std::span(first_dead, dead)) {
                remove(some);
                const double birth = (positions[some.first_birth] + positions[some.last_birth]) / 2;
                lives_ += some.last_birth > 0 ? some.blocks * (positions[some.step] - birth) : 0;
                dead_ += some.last_birth > 0 ? some.blocks : 0;
            }
            Amount sum;
            std::vector<Amount>& sums = sums_.emplace_back();
            for (const Amount& amount : std::span(alive_).first(time + 1)) {
                sums.push_back(sum = {sum.blocks + amount.blocks, sum.bytes + amount.bytes});
            }
        }
    }

    /// Removes freed blocks. If their births span several bins, each loses in proportion to its
    /// size.
    void remove(const Deaths& deaths) {
        const std::size_t first = bin_of(deaths.first_birth);
        const std::size_t last = bin_of(deaths.last_birth);
        double left = 0;
        for (std::size_t bin = first; bin <= last; ++bin) {
            left += std::max(0.0, alive_[bin].blocks);
        }
        for (std::size_t bin = first; bin <= last; ++bin) {
            Amount& alive = alive_[bin];
            const double share = left > 0 ? std::max(0.0, alive.blocks) / left : bin == last;
            alive = {alive.blocks - share * deaths.blocks, alive.bytes - share * deaths.bytes};
            is_exact_[bin] = is_exact_[bin] && bin == last;
        }
        // If that left a bin negative, move the deficit to the next older bin.
        for (std::size_t bin = last; bin > 1 && alive_[bin].blocks < 0; --bin) {
            const Amount debt = std::exchange(alive_[bin], {});
            alive_[bin - 1] = {alive_[bin - 1].blocks + debt.blocks,
                               alive_[bin - 1].bytes + debt.bytes};
        }
    }

    std::vector<std::uint32_t> ends_;
    std::vector<Amount> alive_;
    std::vector<std::vector<Amount>> sums_;
    std::vector<bool> is_exact_;
    double lives_ = 0;
    double dead_ = 0;
};

/// Blocks that are allocated together may be freed together, and so are not independent. Returns
/// how many count as one observation, which is the variance of the bins' survivors over their mean.
double batch_size(const LifeTable& table, std::size_t cut, double survivors) {
    const auto bins = static_cast<double>(cut - 1);
    double squares = 0;
    for (std::size_t bin = 2; bin <= cut; ++bin) {
        squares += std::pow(table.survivors_of(bin) - survivors / bins, 2);
    }
    return std::max(1.0, squares / survivors * bins / (bins - 1));
}

/// Whether the survivors' births are spread evenly, as a leak's are. A warm-up leaves mostly early
/// survivors, and a long-lived population mostly late ones.
bool is_even(const LifeTable& table, std::size_t cut, double batch, double usual) {
    double early = 0;
    double late = 0;
    for (std::size_t i = 0; i < (cut - 1) / 2; ++i) {
        early += table.survivors_of(2 + i);
        late += table.survivors_of(cut - i);
    }
    const double variance = batch * (early + late);
    return !fades(early, late, variance) && !fades(late - usual, early, variance);
}

/// How many blocks beyond an age were freed, and how many two models without a leak predict.
struct OldDeaths {
    double seen = 0;
    double if_ageless = 0;  ///< if old blocks were as likely to die as young ones
    double if_tailed = 0;   ///< if the hazard rate were 1 / age, as in a long tail
};

OldDeaths count_old_deaths(const LifeTable& table, std::size_t age) {
    OldDeaths deaths;
    double old_lives = 0;
    double young_lives = 0;
    for (std::size_t time = 1; time < table.last(); ++time) {
        for (std::size_t birth = 1; birth <= time; ++birth) {
            const double alive = table.alive(birth, time);
            if (time - birth < age) {
                young_lives += alive;
                continue;
            }
            old_lives += alive;
            deaths.seen += alive - table.alive(birth, time + 1);
            deaths.if_tailed += alive / static_cast<double>(time - birth + 1);
        }
    }
    deaths.seen = std::max(0.0, deaths.seen);
    deaths.if_ageless =
        young_lives > 0 ? (table.dead() - deaths.seen) / young_lives * old_lives : 0;
    return deaths;
}

/// Returns the surprise that fewer old blocks die than either model predicts. Survivors alone prove
/// no leak, because a population that is still filling or has a long tail of lifetimes has them
/// too.
double test_hazard(const OldDeaths& deaths) {
    const double expected = std::min(deaths.if_ageless / threshold::hazard_drop,
                                     deaths.if_tailed * threshold::tail_index);
    // Chernoff's bound for a Poisson count.
    return deaths.seen < expected
               ? expected - deaths.seen +
                     (deaths.seen > 0 ? deaths.seen * std::log(deaths.seen / expected) : 0)
               : 0;
}

/// Returns `if_ageless` as a sum over single tracks, since a stack with short-lived blocks predicts
/// nothing about one with long-lived blocks.
double ageless_deaths(const Series& series, std::span<const std::uint32_t> tracks,
                      std::size_t age) {
    double deaths = 0;
    for (const std::uint32_t index : tracks) {
        if (const Track& track = series.tracks[index]; !track.deaths.empty()) {
            deaths += count_old_deaths({series, {&index, 1}, track.changes}, age).if_ageless;
        }
    }
    return deaths;
}

/// The blocks born up to one bin that were still alive at another, and have died since.
double died_since(const LifeTable& table, std::size_t birth, std::size_t time) {
    time = std::min(time, table.last());
    return std::max(0.0,
                    table.born_by(birth, time).blocks - table.born_by(birth, table.last()).blocks);
}

/// Returns the usual number of blocks that are beyond an age and are freed later. It averages over
/// the middle of the span only: early on the population may still be filling, and late blocks have
/// had no time to be freed.
double usual_old_blocks(const LifeTable& table, std::size_t age) {
    const std::size_t cuts = table.last() - age;
    double sum = 0;
    double count = 0;
    for (std::size_t birth = 1 + cuts / 4; birth <= 1 + cuts / 2; ++birth, ++count) {
        sum += died_since(table, birth, birth + age);
    }
    return std::max(sum / count, died_since(table, 1, 1 + age));
}

}  // namespace

std::optional<Survivors> test_ages(const Series& series, std::span<const std::uint32_t> tracks,
                                   const Changes& changes, const Curve& blocks) {
    const auto has_deaths = [&](std::uint32_t track) {
        return !series.tracks[track].deaths.empty();
    };
    if (series.aged_samples.size() <= fewest || blocks.range() < fewest ||
        std::ranges::none_of(tracks, has_deaths)) {
        return std::nullopt;
    }
    const LifeTable table(series, tracks, changes);
    const auto position_of = [&](std::size_t bin) {
        return series.positions[table.last_sample_of(bin)];
    };
    // The most that the count of blocks can have gained in the second half, allowing for noise.
    const double half = blocks.end - blocks.half_way();
    const double room = blocks.points.back().value - blocks.value_at(blocks.half_way()) +
                        blocks.deepest_drawdown(blocks.half_way(), blocks.end);
    std::optional<Survivors> best;
    double strongest = 0;
    for (const double share : old_ages) {
        // The first bin is left out, as it has the blocks that the first steps set up.
        const auto age =
            static_cast<std::size_t>(std::ceil(share * static_cast<double>(table.last())));
        const std::size_t cut = table.last() - age;
        const Amount early = table.born_by(1, table.last());
        const Amount all = table.born_by(cut, table.last());
        const Amount kept{all.blocks - early.blocks, all.bytes - early.bytes};
        if (kept.blocks < fewest || cut < 3) {
            continue;
        }
        const double usual = usual_old_blocks(table, age);
        const double batch = batch_size(table, cut, kept.blocks);
        const double duration = position_of(cut) - position_of(1);
        const double blocks_rate = (kept.blocks - usual) / duration;
        if (kept.blocks < threshold::survivors * usual || !is_even(table, cut, batch, usual) ||
            room < threshold::fading * blocks_rate * half) {
            continue;
        }
        // Two things must hold: old blocks are seldom freed, and the survivors outnumber the usual
        // old blocks. The weaker evidence counts.
        OldDeaths deaths = count_old_deaths(table, age);
        if (tracks.size() > 1 && test_hazard(deaths) > 0) {
            deaths.if_ageless = ageless_deaths(series, tracks, age);
        }
        const double surprise =
            std::min(test_hazard(deaths) / batch,
                     sign_test(kept.blocks / batch, threshold::independent_counts * usual / batch,
                               threshold::independent_counts));
        strongest = std::max(strongest, surprise);
        // Take the figures from the greatest convincing age, since it includes the fewest healthy
        // blocks.
        if (surprise > 0 && surprise >= threshold::slowing * strongest) {
            best = {{.test = Test::ages,
                     .surprise = strongest,
                     .rate = std::max(0.0, kept.bytes) / kept.blocks * blocks_rate,
                     .since = series.positions[1]},
                    blocks_rate,
                    all.blocks - table.born_by(0, table.last()).blocks,
                    table.is_exact_up_to(cut),
                    position_of(cut),
                    table.mean_life()};
        }
    }
    return best;
}

}  // namespace heapscope::growth
