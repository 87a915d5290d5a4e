#include "heapscope/analysis/growth/families.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

namespace heapscope::growth {
namespace {

class UnionFind {
public:
    explicit UnionFind(std::size_t size) : parents_(size) {
        std::iota(parents_.begin(), parents_.end(), 0);
    }

    std::uint32_t root(std::uint32_t item) {
        while (parents_[item] != item) {
            item = parents_[item] = parents_[parents_[item]];
        }
        return item;
    }
    void join(std::uint32_t one, std::uint32_t other) { parents_[root(one)] = root(other); }

private:
    std::vector<std::uint32_t> parents_;
};

/// A step in which a track's only block is allocated or freed.
struct Handover {
    std::uint32_t step = 0;
    std::uint32_t track = 0;
    double bytes = 0;
};

/// Adds a track's handovers if it looks like the holder of a growing buffer: it never has more than
/// one block, and each block is larger than the last.
void add_handovers(const Series& series, std::uint32_t track, std::vector<Handover>& handovers) {
    const std::size_t before = handovers.size();
    Change level;
    double largest = 0;
    for (const Change& change : series.tracks[track].changes) {
        level = {0, level.bytes + change.bytes, level.blocks + change.blocks};
        if (level.blocks > 1 || (level.blocks == 1 && level.bytes <= largest)) {
            handovers.resize(before);
            return;
        }
        largest = std::max(largest, level.bytes);
        if (change.blocks != 0 && change.step > 0) {
            handovers.push_back({change.step, track, change.bytes});
        }
    }
}

/// Joins the tracks between which a buffer moves. A move is assumed if, in one step, one track
/// frees its block and another allocates the next larger one.
void join_holders(const Series& series, UnionFind& families) {
    constexpr double largest_factor = 2.5;
    std::vector<Handover> handovers;
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        if (series.tracks[track].kind == Track::Kind::own && !series.tracks[track].is_ignored) {
            add_handovers(series, track, handovers);
        }
    }
    std::ranges::sort(handovers, {}, [](const Handover& one) {
        return std::tuple(one.step, std::abs(one.bytes), -one.bytes);
    });
    for (std::size_t i = 1; i < handovers.size(); ++i) {
        const Handover& from = handovers[i - 1];
        const Handover& to = handovers[i];
        if (from.step == to.step && from.bytes < 0 && to.bytes > 0 &&
            to.bytes <= -largest_factor * from.bytes) {
            families.join(from.track, to.track);
        }
    }
}

}  // namespace

std::vector<TrackList> find_families(const Series& series) {
    UnionFind holders(series.tracks.size());
    join_holders(series, holders);
    std::vector<TrackList> families(series.tracks.size());
    std::map<std::uint32_t, TrackList> lines;
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        families[holders.root(track)].push_back(track);
        if (series.tracks[track].kind == Track::Kind::own && series.tracks[track].cause) {
            lines[*series.tracks[track].cause].push_back(track);
        }
    }
    for (auto& [cause, tracks] : lines) {
        families.push_back(std::move(tracks));
    }
    std::erase_if(families, [](const TrackList& family) { return family.size() < 2; });
    return families;
}

}  // namespace heapscope::growth
