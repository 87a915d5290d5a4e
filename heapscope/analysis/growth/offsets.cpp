// A rise is no growth if frees of like blocks balance it. A pool is all the tracks of like blocks,
// recorded or not, and its sum takes the same tests as any group. The closest likeness is tried
// first, so that the noise of a wide pool does not hide what a narrow one can tell.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "heapscope/analysis/growth/findings.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

struct Likeness {
    bool same_caller;
    bool same_size;  ///< else, without the same caller, sizes whose ranges overlap
};

constexpr std::array likenesses{Likeness{true, true}, Likeness{true, false}, Likeness{false, true},
                                Likeness{false, false}};

/// A caller and a size, either of which may be 0 for any.
using PoolKey = std::pair<std::uint32_t, double>;
using Rises = std::vector<Rise*>;

class Offsets {
public:
    Offsets(const Series& series, const Peers& peers, std::vector<Rise>& rises)
        : series_(series),
          peers_(peers),
          rises_(rises),
          half_way_(series.positions[series.whole_steps() - 1] / 2),
          rise_of_(series.tracks.size()) {
        for (Rise& rise : rises) {
            for (const std::uint32_t track : rise.tracks) {
                rise_of_[track] = &rise;
            }
        }
        for (const Track& track : series.tracks) {
            if (track.kind == Track::Kind::own && !only_falls(track)) {
                active_callers_.insert(track.caller);
            }
        }
    }

    void try_pools(Likeness likeness) {
        likeness_ = likeness;
        if (!likeness.same_caller && !likeness.same_size) {
            find_size_ranges();
        }
        std::map<PoolKey, Rises> suspects;
        std::map<PoolKey, TrackList> members;
        for (Rise& rise : rises_) {
            if (const auto key = is_open(&rise) ? key_of(rise.tracks[0]) : std::nullopt) {
                suspects[*key].push_back(&rise);
            }
        }
        for (std::uint32_t track = 0; track < series_.tracks.size() && !suspects.empty(); ++track) {
            if (const auto key = is_open(rise_of_[track]) ? std::nullopt : key_of(track)) {
                members[*key].push_back(track);
            }
        }
        for (auto& [lead_key, rises] : suspects) {
            std::set<PoolKey> keys;
            for (const std::uint32_t track : tracks_of(rises)) {
                keys.insert(key_of(track).value_or(lead_key));
            }
            TrackList others;
            for (const PoolKey& key : keys) {
                others.insert(others.end(), members[key].begin(), members[key].end());
            }
            if (!others.empty()) {
                try_pool(std::move(rises), others);
            }
        }
    }

private:
    static bool is_open(const Rise* rise) {
        return rise != nullptr && rise->verdict != Verdict::steady;
    }

    static TrackList tracks_of(const Rises& rises, TrackList tracks = {}) {
        for (const Rise* rise : rises) {
            tracks.insert(tracks.end(), rise->tracks.begin(), rise->tracks.end());
        }
        return tracks;
    }

    bool only_falls(const Track& track) const {
        return std::ranges::none_of(track.changes, [&](const Change& change) {
            return change.blocks > 0 && series_.positions[change.step] > half_way_ / 2;
        });
    }

    /// Merges the size ranges of the suspects, and of each caller's unrecorded blocks.
    void find_size_ranges() {
        std::vector<std::pair<double, double>> ranges;
        std::map<std::uint32_t, std::pair<double, double>> by_caller;
        for (std::uint32_t index = 0; index < series_.tracks.size(); ++index) {
            const Track& track = series_.tracks[index];
            if (track.kind == Track::Kind::unrecorded) {
                auto& range = by_caller.try_emplace(track.caller, track.smallest, 0).first->second;
                range = {std::min(range.first, track.smallest),
                         std::max(range.second, track.largest)};
            } else if (is_open(rise_of_[index]) || is_source(index)) {
                ranges.emplace_back(track.smallest, track.largest);
            }
        }
        for (const auto& [caller, range] : by_caller) {
            ranges.push_back(range);
        }
        std::ranges::sort(ranges);
        for (const auto& [smallest, largest] : ranges) {
            if (size_ranges_.empty() || smallest > size_ranges_.rbegin()->second) {
                size_ranges_[smallest] = largest;
            }
            size_ranges_.rbegin()->second = std::max(size_ranges_.rbegin()->second, largest);
        }
    }

    std::optional<PoolKey> key_of(std::uint32_t index) const {
        const Track& track = series_.tracks[index];
        if ((likeness_.same_caller && track.caller == 0) ||
            (likeness_.same_size && !track.has_one_size())) {
            return std::nullopt;
        }
        if (likeness_.same_caller || likeness_.same_size) {
            return PoolKey{likeness_.same_caller ? track.caller : 0,
                           likeness_.same_size ? track.smallest : 0};
        }
        const double size = (track.smallest + track.largest) / 2;
        auto range = size_ranges_.upper_bound(size);
        if (range == size_ranges_.begin() || size > (--range)->second) {
            return std::nullopt;
        }
        return PoolKey{0, range->first};
    }

    /// Whether its frees are there to be taken. Those of a caller that still allocates are its own.
    bool is_source(std::uint32_t index) const {
        const Track& track = series_.tracks[index];
        if (track.kind == Track::Kind::own) {
            return track.has_freed && only_falls(track);
        }
        return likeness_.same_caller || track.caller == 0 ||
               !active_callers_.contains(track.caller);
    }

    double recent_gain(std::uint32_t track, Quantity quantity) const {
        return gain_after(series_, series_.tracks[track].changes, quantity, half_way_);
    }

    /// What the frees in the second half say about some rises.
    struct Balance {
        Trend sum;
        Verdict verdict = Verdict::growing;
        double rise = 0;
        bool is_sharp = false;  ///< the sum stays within a small part of the rise
    };

    Balance balance_of(const Rises& rises, const TrackList& others) const {
        const TrackList all = tracks_of(rises, others);
        const Quantity quantity = std::ranges::max(rises, {}, [](const Rise* rise) {
                                      return rise->trend.bytes_rate;
                                  })->trend.quantity;
        Balance balance{find_trend(series_, all)};
        for (const Rise* rise : rises) {
            const Trend& trend = rise->trend;
            balance.rise += (quantity == &Change::bytes ? trend.bytes_rate : trend.blocks_rate) *
                            (2 * half_way_ - std::max(half_way_, trend.evidence.since - 1));
        }
        double freed = 0;
        bool has_bystanders = false;
        for (const std::uint32_t track : others) {
            const bool is_taker = rise_of_[track] != nullptr;
            freed -= is_source(track) || is_taker ? recent_gain(track, quantity) : 0;
            has_bystanders = has_bystanders || !is_source(track);
        }
        const Curve sum =
            Curve::of(sum_of_tracks(series_, all), quantity, series_, series_.whole_steps());
        balance.is_sharp = sum.range(half_way_) <= threshold::level * balance.rise;
        // The older blocks of the suspects' own caller are simply part of their level.
        const bool is_covered = balance.is_sharp || freed >= threshold::covered * balance.rise ||
                                (likeness_.same_caller && !has_bystanders);
        // Frees elsewhere that come faster than the rise are not its counterpart.
        const bool is_exceeded =
            !likeness_.same_caller &&
            peers_.verdict_on({.evidence = test_curve(sum.mirrored()),
                               .changes = balance.sum.changes}) == Verdict::growing;
        if (is_covered && !is_exceeded) {
            balance.verdict = peers_.verdict_on(balance.sum);
        }
        return balance;
    }

    void clear(const Rises& rises, const TrackList& others, Verdict verdict) const {
        double unrecorded = 0;
        std::map<std::uint32_t, double> recorded;
        for (const std::uint32_t track : others) {
            const double freed =
                -gain_after(series_, series_.tracks[track].changes, &Change::blocks,
                            half_way_ / 2) -
                gain_after(series_, series_.tracks[track].changes, &Change::bytes, half_way_ / 2);
            if (freed > 0) {
                (series_.tracks[track].kind == Track::Kind::unrecorded ? unrecorded
                                                                       : recorded[track]) += freed;
            }
        }
        double all_recorded = 0;
        for (const auto& [track, freed] : recorded) {
            all_recorded += freed;
        }
        for (Rise* rise : rises) {
            rise->verdict = std::max(rise->verdict, verdict);
            if (verdict == Verdict::steady) {
                rise->offset =
                    unrecorded >= all_recorded ? Pattern::replacement : Pattern::transfer;
                if (recorded.size() == 1 && rise->offset == Pattern::transfer) {
                    rise->source = recorded.begin()->first;
                }
            }
        }
    }

    /// A site that keeps every block, all of one size, looks just like a leak. Frees of other sizes
    /// clear it only if their sum would show even its own rise.
    bool needs_sharp_pool(const Rise* rise) const {
        return !likeness_.same_size && std::ranges::all_of(rise->tracks, [&](std::uint32_t track) {
            return series_.tracks[track].has_one_size() && !series_.tracks[track].has_freed;
        });
    }

    void try_pool(Rises rises, const TrackList& others) const {
        Balance balance = balance_of(rises, others);
        if (balance.verdict == Verdict::growing && rises.size() > 1) {
            // One of them may be the leak, and the others healthy. It would match what is left
            // over.
            const auto mismatch = [&](const Rise* rise) {
                return std::abs(rise->trend.blocks_rate - balance.sum.blocks_rate) +
                       std::abs(
                           std::log((rise->trend.bytes_rate + 1) / (balance.sum.bytes_rate + 1))) +
                       (series_.tracks[rise->tracks[0]].has_freed ? 1 : 0);
            };
            std::ranges::stable_sort(rises, {}, mismatch);
            const Rises rest(rises.begin() + 1, rises.end());
            if (const Balance without = balance_of(rest, others);
                without.verdict == Verdict::steady) {
                rises[0]->contested = mismatch(rises[0]) == mismatch(rises[1]);
                rises.erase(rises.begin());
                balance = without;
            }
        }
        if (balance.verdict == Verdict::growing) {
            if (likeness_.same_caller && peers_.verdict_on(balance.sum) == Verdict::growing &&
                std::ranges::all_of(others,
                                    [&](std::uint32_t track) { return is_source(track); })) {
                share_rate(rises, balance.sum);
            }
            return;
        }
        const Curve blocks = Curve::of(sum_of_tracks(series_, tracks_of(rises, others)),
                                       &Change::blocks, series_, series_.whole_steps());
        std::erase_if(rises, [&](const Rise* rise) {
            return needs_sharp_pool(rise) &&
                   blocks.range(half_way_) > threshold::level * rise->trend.blocks_rate * half_way_;
        });
        clear(rises, others, balance.verdict);
    }

    const Series& series_;
    const Peers& peers_;
    std::vector<Rise>& rises_;
    double half_way_;
    std::vector<const Rise*> rise_of_;  ///< by track
    std::set<std::uint32_t> active_callers_;
    Likeness likeness_{};
    std::map<double, double> size_ranges_;  ///< the largest size, by the smallest
};

}  // namespace

void offset_rises(const Series& series, const Peers& peers, std::vector<Rise>& rises) {
    Offsets offsets(series, peers, rises);
    for (const Likeness likeness : likenesses) {
        offsets.try_pools(likeness);
    }
}

}  // namespace heapscope::growth
