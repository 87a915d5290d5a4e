#include "heapscope/analysis/growth/tracks.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>
#include <utility>

#include "heapscope/analysis/growth/size_classes.h"
#include "heapscope/analysis/growth/thresholds.h"

namespace heapscope::growth {
namespace {

using profile::Counter;
using profile::index_of;
using profile::MemoryKind;
using profile::Profile;
using profile::SiteId;

/// Estimates the range of a site's sizes, of which a profile has only a mean for each state.
class SizeSpread {
public:
    void add(double bytes, double blocks) {
        if (blocks > 0) {
            is_one_size_ = is_one_size_ && (means_ == 0 || bytes * blocks_ == bytes_ * blocks);
            ++means_;
            blocks_ += blocks;
            bytes_ += bytes;
            squares_ += bytes * bytes / blocks;
        }
    }

    void describe(Track& track) const {
        const double mean = blocks_ > 0 ? bytes_ / blocks_ : 0;
        // A mean of n sizes has 1/n of their variance.
        const double variance = is_one_size_ ? 0 : (squares_ - mean * bytes_) / (means_ - 1);
        // Without counts of blocks, any size is possible.
        const double reach =
            blocks_ > 0 ? threshold::like_sizes * std::sqrt(std::max(variance, 0.0)) : 1;
        track.smallest = mean - reach;
        track.largest = mean + reach;
    }

private:
    double blocks_ = 0;
    double bytes_ = 0;
    double squares_ = 0;
    std::uint32_t means_ = 0;
    bool is_one_size_ = true;
};

/// Where a site's changes go. The fields are kept together because sites are visited in random
/// order, and each array would cost a cache miss.
struct Destination {
    static constexpr std::uint32_t none = ~0U;

    std::uint32_t track = none;
    std::uint32_t changes = 0;
    std::uint32_t next_step = 0;
};

class TrackBuilder {
public:
    TrackBuilder(const analysis::CodeModel& code, const Span& span, MemoryKind kind,
                 SiteTracks& tracks)
        : code_(code),
          profile_(code.profile()),
          span_(span),
          kind_(kind),
          sites_(tracks.sites),
          tracks_(tracks.series.tracks),
          destinations_(profile_.sites.size()) {}

    /// Makes the tracks, with just the room that they need.
    void lay_out(bool judges_every_stack) {
        for_each_state([&](std::uint32_t step, std::size_t state) {
            for_each_change(state, [&](SiteId site, const profile::Counters& change) {
                Destination& to = destinations_[index_of(site)];
                if (change[Counter::live_bytes] != 0 || change[Counter::live_blocks] != 0) {
                    to.changes += std::exchange(to.next_step, step + 1) <= step ? 1 : 0;
                }
            });
        });
        std::unordered_map<std::u32string, std::uint32_t> numbers;
        std::vector<std::size_t> room(destinations_.size());
        for (std::size_t site = 0; site < destinations_.size(); ++site) {
            if (Destination& to = destinations_[site]; to.changes > 0) {
                const auto id = static_cast<SiteId>(site);
                to.track = numbers.try_emplace(key_of(id), tracks_.size()).first->second;
                if (to.track == tracks_.size()) {
                    add_track(id, judges_every_stack);
                }
                // A line may call the allocator from several addresses.
                callers_.try_emplace(caller_of(id), tracks_[to.track].caller);
                room[to.track] += to.changes;
            }
        }
        for (std::size_t track = 0; track < tracks_.size(); ++track) {
            tracks_[track].changes.reserve(std::min(room[track], span_.states.size()));
        }
    }

    void add_changes() {
        std::vector<SizeSpread> spreads(tracks_.size());
        // Looking at a track's last change instead would miss the cache each time.
        std::vector<std::uint32_t> next_steps(tracks_.size());
        std::vector<std::uint32_t> last_busy(tracks_.size());
        std::vector<std::uint32_t> last_freeing(tracks_.size());
        for_each_state([&](std::uint32_t step, std::size_t state) {
            for_each_change(state, [&](SiteId site, const profile::Counters& counters) {
                const std::uint32_t index = destinations_[index_of(site)].track;
                if (index == Destination::none) {
                    return;
                }
                const auto count = [&](Counter counter) {
                    return static_cast<double>(counters[counter]);
                };
                const Change change{step, count(Counter::live_bytes), count(Counter::live_blocks)};
                const double freed_bytes = count(Counter::allocated_bytes) - change.bytes;
                const double freed_blocks = count(Counter::allocated_blocks) - change.blocks;
                Track& track = tracks_[index];
                // The first sample sums unrecorded mappings of all sizes, so only later changes
                // give useful sizes.
                if (step > 0 || track.kind != Track::Kind::unrecorded) {
                    spreads[index].add(count(Counter::allocated_bytes),
                                       count(Counter::allocated_blocks));
                    spreads[index].add(freed_bytes, freed_blocks);
                }
                const bool frees =
                    step < span_.whole_steps() && (freed_blocks > 0 || change.bytes < 0);
                track.freeing_steps +=
                    frees && std::exchange(last_freeing[index], step) != step ? 1 : 0;
                track.busy_steps += std::exchange(last_busy[index], step) != step ? 1 : 0;
                add_change(track.changes, change, next_steps[index]);
            });
        });
        for (std::size_t track = 0; track < tracks_.size(); ++track) {
            spreads[track].describe(tracks_[track]);
        }
    }

    /// Adds the deaths to the recorded tracks, and a track for each kind of unrecorded block.
    void add_frees() {
        for (const std::size_t state : span_.states) {
            epochs_.push_back(format::epoch_of(profile_.states[state].gauges));
        }
        for_each_state([&](std::uint32_t step, std::size_t state) {
            if (step > 0) {
                profile_.for_each_free(state, [&](const auto& frees) { add(step, frees); });
            }
        });
        // By caller: its line, if only one uses it, and the widest range of its sizes.
        std::map<std::uint32_t, Track> lines;
        for (const Track& track : tracks_) {
            const auto [entry, is_new] = lines.try_emplace(track.caller);
            Track& line = entry->second;
            line.cause = is_new || line.cause == track.cause ? track.cause : std::nullopt;
            if (track.largest - track.smallest > line.largest - line.smallest) {
                line.smallest = track.smallest;
                line.largest = track.largest;
            }
        }
        for (auto& [key, changes] : unrecorded_) {
            const auto size = static_cast<double>(key.second);
            const Track& line = lines[key.first];
            // If the line's sizes vary, use its whole range. Otherwise these blocks would be pooled
            // with an unrelated site that happens to have this one size.
            const bool varies = line.cause && !line.has_one_size();
            if (changes = combined(std::move(changes)); !changes.empty()) {
                tracks_.push_back({.changes = std::move(changes),
                                   .kind = Track::Kind::unrecorded,
                                   .cause = line.cause,
                                   .caller = key.first,
                                   .smallest = varies ? line.smallest : size,
                                   .largest = varies ? line.largest : size});
            }
        }
        for (auto& [usable_size, changes] : preexisting_) {
            const auto size = static_cast<double>(usable_size);
            tracks_.push_back({.changes = combined(std::move(changes)),
                               .kind = Track::Kind::preexisting,
                               .smallest = smallest_request(size),
                               .largest = size});
        }
    }

private:
    /// Calls `visit(step, state)` for each state up to the last sample, with the sample it leads
    /// to.
    template <typename Visit>
    void for_each_state(Visit visit) const {
        std::uint32_t step = 0;
        for (std::size_t state = 0; step < span_.states.size(); ++state) {
            visit(step, state);
            step += state == span_.states[step] ? 1 : 0;
        }
    }

    template <typename OnSite>
    void for_each_change(std::size_t state, OnSite on_site) const {
        if (kind_ == MemoryKind::heap) {
            profile_.for_each_change(state, on_site);
            return;
        }
        profile_.for_each_mapping_change(state, [&](SiteId site, const profile::Counters& change) {
            if (profile_.site(site).kind == kind_) {
                on_site(site, change);
            }
        });
    }

    /// In a function without lines, each call gets its own track, so that a noisy one does not hide
    /// a creep in another.
    std::u32string key_of(SiteId id) const {
        const profile::Site& site = profile_.site(id);
        std::u32string key{
            static_cast<char32_t>(code_.stack_id(id)),
            static_cast<char32_t>(site.unrecorded * 4 + site.inherited * 2 + site.below_threshold)};
        for (const profile::FrameId frame : profile_.stacks[site.stack]) {
            if (const profile::Location& outer = profile_.locations[frame].back();
                outer.line == 0 && !profile_.text(outer.function).empty()) {
                key.push_back(static_cast<char32_t>(profile_.frames[index_of(frame)].address));
            }
        }
        return key;
    }

    /// The tag of the innermost frame, or in a profile without tags, a number beyond them.
    std::uint32_t caller_of(SiteId id) const {
        const std::span<const profile::FrameId> stack = profile_.stacks[profile_.site(id).stack];
        if (stack.empty()) {
            return 0;
        }
        const format::CallerTag tag = profile_.frames[index_of(stack[0])].tag;
        return static_cast<std::uint32_t>(tag != format::CallerTag::unknown
                                              ? index_of(tag)
                                              : index_of(stack[0]) +
                                                    (1U << format::caller_tag_bits));
    }

    bool is_from_interpreter(const analysis::Stack& stack) const {
        const std::string& object = code_.place(stack.places.front()).object;
        return std::ranges::any_of(stack.places, [&](analysis::PlaceId id) {
            return code_.place(id).function.starts_with("_PyEval_EvalFrame") &&
                   code_.place(id).object == object;
        });
    }

    /// Returns the place by which stacks are grouped. That is the cause, except for mappings
    /// without own code. A runtime maps its next chunk for whichever function happens to need it,
    /// so those are grouped by the call of `mmap`.
    analysis::PlaceId line_of(const analysis::Stack& stack) const {
        const bool is_own = code_.place(stack.cause_place()).role == analysis::Role::own;
        return kind_ == MemoryKind::mapping && !is_own ? stack.origin_place() : stack.cause_place();
    }

    void add_track(SiteId id, bool judges_every_stack) {
        const analysis::Stack& stack = code_.stack_of(id);
        const bool is_ignored = stack.is_left_out && !judges_every_stack;
        // Ignored stacks are never added to the others, and empty ones have nothing in common.
        const auto cause = 2 * static_cast<std::uint32_t>(line_of(stack)) + (is_ignored ? 1 : 0);
        const profile::Site& site = profile_.site(id);
        const Track::Kind recorded = site.inherited ? Track::Kind::inherited : Track::Kind::own;
        tracks_.push_back({.kind = site.unrecorded ? Track::Kind::unrecorded : recorded,
                           .is_ignored = is_ignored,
                           .is_from_interpreter = is_from_interpreter(stack),
                           .cause = caller_of(id) != 0 ? std::optional(cause) : std::nullopt,
                           .caller = caller_of(id)});
        sites_.push_back(id);
    }

    static void add_change(Changes& changes, Change change, std::uint32_t& next_step) {
        if (next_step > change.step) {
            change = {change.step, changes.back().bytes + change.bytes,
                      changes.back().blocks + change.blocks};
            changes.pop_back();
        }
        const bool is_any = change.bytes != 0 || change.blocks != 0;
        if (is_any) {
            changes.push_back(change);
        }
        next_step = change.step + (is_any ? 1 : 0);
    }

    void add_unrecorded(std::uint32_t step, std::uint32_t caller, std::uint64_t size,
                        double blocks) {
        unrecorded_[{caller, size}].push_back({step, blocks * static_cast<double>(size), blocks});
    }

    void add(std::uint32_t step, const format::UnrecordedTally& tally) {
        add_unrecorded(step, 0, tally.size,
                       static_cast<double>(tally.allocated) - static_cast<double>(tally.freed));
    }

    /// These frees were already counted in a tally, so move them from the unknown caller to their
    /// own.
    void add(std::uint32_t step, const format::CallerFrees& frees) {
        const auto tag = static_cast<std::uint32_t>(frees.caller);
        const auto blocks = static_cast<double>(frees.blocks);
        add_unrecorded(step, 0, frees.size, blocks);
        add_unrecorded(step, callers_.try_emplace(tag, tag).first->second, frees.size, -blocks);
    }

    void add(std::uint32_t step, const format::PreexistingFrees& frees) {
        const auto blocks = -static_cast<double>(frees.blocks);
        preexisting_[frees.usable_size].push_back(
            {step, blocks * static_cast<double>(frees.usable_size), blocks});
    }

    void add(std::uint32_t step, const format::CohortFrees& frees) {
        const std::uint32_t track = destinations_[frees.site].track;
        // A sample's own epoch is that of the blocks born just before it.
        const auto first_sample_from = [&](std::uint64_t epoch) {
            const auto found = std::lower_bound(epochs_.begin(), epochs_.begin() + step, epoch);
            return static_cast<std::uint32_t>(found - epochs_.begin());
        };
        if (track != Destination::none) {
            const std::uint64_t last = frees.cohort.end() - 1;
            const std::uint32_t next = first_sample_from(last + 1);
            tracks_[track].deaths.push_back(
                {step, first_sample_from(frees.cohort.first),
                 next > 0 && epochs_[next - 1] == last ? next - 1 : next,
                 static_cast<float>(frees.blocks), static_cast<double>(frees.bytes)});
        }
    }

    const analysis::CodeModel& code_;
    const Profile& profile_;
    const Span& span_;
    MemoryKind kind_;
    std::vector<SiteId>& sites_;
    std::vector<Track>& tracks_;
    std::vector<Destination> destinations_;
    std::unordered_map<std::uint32_t, std::uint32_t> callers_;
    std::vector<std::uint32_t> epochs_;                                      ///< of each sample
    std::map<std::pair<std::uint32_t, std::uint64_t>, Changes> unrecorded_;  ///< by caller and size
    std::map<std::uint64_t, Changes> preexisting_;                           ///< by usable size
};

Track total_track(const Profile& profile, const Span& span) {
    Changes changes;
    std::int64_t before = 0;
    for (std::uint32_t step = 0; step < span.states.size(); ++step) {
        const std::int64_t bytes = profile.states[span.states[step]].bytes();
        changes.push_back({step, static_cast<double>(bytes - std::exchange(before, bytes)), 0});
    }
    return {combined(std::move(changes))};
}

/// Ages are counted in epochs, which requested and timed snapshots end.
std::vector<std::uint32_t> aged_samples(const Profile& profile, const Span& span) {
    std::vector<std::uint32_t> samples;
    for (std::uint32_t step = 0; step < span.whole_steps(); ++step) {
        const profile::State& state = profile.states[span.states[step]];
        if (format::epoch_of(profile.states.back().gauges) > 0 &&
            (state.is_requested() || state.kind == profile::StateKind::timed)) {
            samples.push_back(step);
        }
    }
    return samples;
}

}  // namespace

Series empty_series(const Span& span) {
    return {.positions = span.positions,
            .over_time = !span.time_unit.empty(),
            .epilogue = span.epilogue,
            .open_end = span.open_end};
}

SiteTracks tracks_of(const analysis::CodeModel& code, const Span& span, MemoryKind kind,
                     bool judges_every_stack) {
    SiteTracks tracks{.series = empty_series(span)};
    tracks.series.blocks_are_pieces = kind == MemoryKind::mapping;
    if (span.totals_only) {
        tracks.series.tracks.push_back(total_track(code.profile(), span));
        return tracks;
    }
    TrackBuilder builder(code, span, kind, tracks);
    builder.lay_out(judges_every_stack);
    builder.add_changes();
    if (kind == MemoryKind::heap) {
        tracks.series.aged_samples = aged_samples(code.profile(), span);
        builder.add_frees();
    }
    return tracks;
}

}  // namespace heapscope::growth
