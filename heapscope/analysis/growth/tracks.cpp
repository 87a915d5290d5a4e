#include "heapscope/analysis/growth/tracks.h"

#include <unordered_map>
#include <utility>

namespace heapscope::growth {
namespace {

using profile::Counter;
using profile::index_of;
using profile::Profile;
using profile::SiteId;

bool changes_live(const profile::Counters& change) {
    return change[Counter::live_bytes] != 0 || change[Counter::live_blocks] != 0;
}

/// Gives sites their tracks, adding those that are new.
class TrackFinder {
public:
    TrackFinder(const analysis::CodeModel& code, bool judges_every_stack, SiteTracks& tracks)
        : code_(code), judges_every_stack_(judges_every_stack), tracks_(tracks) {}

    std::uint32_t find_track(SiteId id) {
        const auto [found, added] = numbers_.try_emplace(key_of(id), tracks_.sites.size());
        if (added) {
            const analysis::Stack& stack = code_.stack_of(id);
            const bool is_ignored = stack.is_left_out && !judges_every_stack_;
            // Inherited blocks are not this process's allocations at that line, and ignored stacks
            // are never pooled with the others.
            const bool has_line = !code_.profile().site(id).inherited &&
                                  !code_.profile().stacks[code_.profile().site(id).stack].empty();
            const std::uint32_t line =
                2 * static_cast<std::uint32_t>(stack.origin_place()) + (is_ignored ? 1 : 0);
            tracks_.series.tracks.push_back(
                {.line = has_line ? line : UINT32_MAX - found->second, .is_ignored = is_ignored});
            tracks_.sites.push_back(id);
        }
        return found->second;
    }

private:
    /// In a function without lines, each call gets its own track, so that a noisy one does not hide
    /// a creep in another.
    std::u32string key_of(SiteId id) const {
        const Profile& profile = code_.profile();
        const profile::Site& site = profile.site(id);
        std::u32string key{static_cast<char32_t>(code_.stack_id(id)),
                           static_cast<char32_t>(site.inherited * 2 + site.below_threshold)};
        for (const profile::FrameId frame : profile.stacks[site.stack]) {
            if (const profile::Location& outer = profile.locations[frame].back();
                outer.line == 0 && !profile.text(outer.function).empty()) {
                key.push_back(static_cast<char32_t>(profile.frames[index_of(frame)].address));
            }
        }
        return key;
    }

    const analysis::CodeModel& code_;
    bool judges_every_stack_;
    SiteTracks& tracks_;
    std::unordered_map<std::u32string, std::uint32_t> numbers_;
};

/// Where a site's changes go. Kept small, because it is read at random for every change.
struct Destination {
    std::uint32_t track = 0;
    std::uint32_t changes = 0;
    std::uint32_t next_step = 0;
};

/// Calls `on_site(step, site, change)` and `on_tally(step, tally)` up to the last step.
template <typename OnSite, typename OnTally>
void walk(const Profile& profile, const Sampling& sampling, OnSite on_site, OnTally on_tally) {
    std::uint32_t step = 0;
    for (std::size_t state = 0; step < sampling.states.size(); ++state) {
        profile.for_each_change(
            state,
            [&](SiteId site, const profile::Counters& change) {
                if (changes_live(change)) {
                    on_site(step, site, change);
                }
            },
            [&](const profile::UnrecordedTally& tally) { on_tally(step, tally); });
        step += state == sampling.states[step] ? 1 : 0;
    }
}

/// Makes the tracks, with just the room that they need.
std::vector<Destination> lay_out(const Profile& profile, const Sampling& sampling,
                                 TrackFinder finder, SiteTracks& tracks) {
    std::vector<Destination> destinations(profile.sites.size());
    walk(
        profile, sampling,
        [&](std::uint32_t step, SiteId site, const profile::Counters&) {
            Destination& destination = destinations[index_of(site)];
            destination.changes += std::exchange(destination.next_step, step + 1) <= step ? 1 : 0;
        },
        [](std::uint32_t, const profile::UnrecordedTally&) {});
    std::vector<std::size_t> room(destinations.size());
    for (std::size_t site = 0; site < destinations.size(); ++site) {
        if (Destination& destination = destinations[site]; destination.changes > 0) {
            destination.track = finder.find_track(static_cast<SiteId>(site));
            room[destination.track] += destination.changes;
        }
    }
    for (std::size_t track = 0; track < tracks.sites.size(); ++track) {
        tracks.series.tracks[track].changes.reserve(std::min(room[track], sampling.states.size()));
    }
    return destinations;
}

Track total_track(const Profile& profile, const Sampling& sampling) {
    Track total;
    std::int64_t before = 0;
    for (std::uint32_t step = 0; step < sampling.states.size(); ++step) {
        const std::int64_t bytes = profile.states[sampling.states[step]].bytes();
        total.changes.push_back({step, static_cast<double>(bytes - before), 0});
        before = bytes;
    }
    return {combined(std::move(total.changes))};
}

}  // namespace

SiteTracks tracks_of(const analysis::CodeModel& code, const Sampling& sampling,
                     bool judges_every_stack) {
    const Profile& profile = code.profile();
    SiteTracks tracks{.series = {.positions = sampling.positions, .grace = sampling.grace},
                      .origin = sampling.origin};
    if (sampling.totals_only) {
        tracks.series.tracks.push_back(total_track(profile, sampling));
        return tracks;
    }
    const std::vector<Destination> destinations =
        lay_out(profile, sampling, {code, judges_every_stack, tracks}, tracks);
    // Looking at a track's last change instead would miss the cache each time.
    std::vector<std::uint32_t> next_steps(tracks.sites.size());
    const auto on_site = [&](std::uint32_t step, SiteId site, const profile::Counters& change) {
        const std::uint32_t track = destinations[index_of(site)].track;
        Changes& changes = tracks.series.tracks[track].changes;
        const auto bytes = static_cast<double>(change[Counter::live_bytes]);
        const auto blocks = static_cast<double>(change[Counter::live_blocks]);
        if (std::exchange(next_steps[track], step + 1) <= step) {
            changes.push_back({step, bytes, blocks});
            return;
        }
        changes.back() = {step, changes.back().bytes + bytes, changes.back().blocks + blocks};
        if (changes.back().bytes == 0 && changes.back().blocks == 0) {
            changes.pop_back();
            next_steps[track] = step;
        }
    };
    const auto on_tally = [&](std::uint32_t step, const profile::UnrecordedTally& tally) {
        const double net = static_cast<double>(tally.freed) - static_cast<double>(tally.allocated);
        if (step > 0 && net != 0) {
            tracks.series.older_frees.push_back({step, static_cast<double>(tally.size), net});
        }
    };
    walk(profile, sampling, on_site, on_tally);
    return tracks;
}

}  // namespace heapscope::growth
