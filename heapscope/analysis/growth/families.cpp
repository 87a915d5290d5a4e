#include <algorithm>
#include <map>
#include <numeric>

#include "heapscope/analysis/growth/findings.h"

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

/// A track's only block comes or goes.
struct Handover {
    std::uint32_t step = 0;
    std::uint32_t track = 0;
    double bytes = 0;
};

/// Those of a track that holds one block at most, which is never smaller than the one before.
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

/// A buffer has moved if it leaves one track as the next larger block of that step comes to
/// another.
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
    UnionFind families(series.tracks.size());
    join_holders(series, families);
    std::map<std::uint32_t, std::uint32_t> first_of_cause;
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        if (series.tracks[track].kind == Track::Kind::own && series.tracks[track].cause) {
            families.join(
                track,
                first_of_cause.try_emplace(*series.tracks[track].cause, track).first->second);
        }
    }
    std::vector<TrackList> members(series.tracks.size());
    for (std::uint32_t track = 0; track < series.tracks.size(); ++track) {
        members[families.root(track)].push_back(track);
    }
    std::erase_if(members, [](const TrackList& family) { return family.size() < 2; });
    return members;
}

}  // namespace heapscope::growth
