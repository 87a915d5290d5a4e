// A store of constant size whose blocks change hands at random. Each site in it drifts towards its
// share, and no one site's falls match another's rises.
#include "heapscope/analysis/growth/offsets.h"

namespace heapscope::growth {
namespace {

/// Of the blocks that a track last gained or lost.
double block_size(const Track& track) {
    const auto last = std::find_if(track.changes.rbegin(), track.changes.rend(),
                                   [](const Change& change) { return change.blocks != 0; });
    return last == track.changes.rend() ? -1 : last->bytes / last->blocks;
}

struct Pool {
    Group rising;
    std::vector<std::uint32_t> tracks;
};

/// The pools that have a rising site wholly in them.
template <typename KeyOf>
std::map<double, Pool> pools_by(KeyOf key_of, const Series& series, const Group& rising,
                                const std::vector<bool>& left_out) {
    const auto key = [&](std::uint32_t track) { return key_of(series.tracks[track]); };
    std::map<double, Pool> pools;
    for (Finding* site : rising) {
        const double first = key(site->tracks[0]);
        if (std::ranges::all_of(site->tracks, [&](auto track) {
                return key(track) == first && !left_out[track];
            })) {
            pools[first].rising.push_back(site);
        }
    }
    for (std::uint32_t track = 0; !pools.empty() && track < series.tracks.size(); ++track) {
        const auto pool = pools.find(key(track));
        if (pool != pools.end() && !left_out[track]) {
            pool->second.tracks.push_back(track);
        }
    }
    return pools;
}

/// Explains the sites that rise while the pool's `sum` stays as it is.
void explain_by_sum(const Series& series, Pool& pool, const Changes& sum, Pattern kind,
                    std::vector<bool>& spent) {
    std::optional<bool> sum_grows;
    for (Finding* site : pool.rising) {
        const auto is_absorbed = [&](const Change& rise) {
            const Change* rest = change_at(sum, rise.step);
            return rest == nullptr || (rest->bytes == 0 && rise.bytes != 0);
        };
        if (!recent_rises_match(series, sum_of_tracks(series, site->tracks), is_absorbed)) {
            continue;
        }
        if (!sum_grows) {
            sum_grows = is_growing(judge(sum, series).lead.pattern);
            if (*sum_grows) {
                return;
            }
            for (const std::uint32_t track : pool.tracks) {
                spent[track] = true;
            }
        }
        site->trend.lead.pattern = kind;
        site->contested = false;
    }
    drop_explained(pool.rising);
}

}  // namespace

void explain_by_block_size(const Series& series, Group& rising, const std::vector<Finding>& sites,
                           std::vector<bool>& spent, const FreesBySize& older_frees) {
    // A source may count again if all that it explains is in the same sum.
    std::vector<bool> left_out = spent;
    for (const Finding& site : sites) {
        if (site.source) {
            left_out[*site.source] = std::ranges::any_of(site.tracks, [&](std::uint32_t track) {
                return block_size(series.tracks[track]) != block_size(series.tracks[*site.source]);
            });
        }
    }
    for (auto& [size, pool] : pools_by(block_size, series, rising, left_out)) {
        Changes sum = sum_of_tracks(series, pool.tracks);
        explain_by_sum(series, pool, sum, Pattern::transfer, spent);
        if (const auto frees = older_frees.find(size); frees != older_frees.end()) {
            sum.insert(sum.end(), frees->second.begin(), frees->second.end());
            explain_by_sum(series, pool, combined(std::move(sum)), Pattern::replacement, spent);
        }
    }
    drop_explained(rising);
}

void explain_by_line_or_process(const Series& series, Group& rising, std::vector<bool>& spent) {
    const auto explain_by = [&](auto key_of, const std::vector<bool>& left_out) {
        for (auto& [key, pool] : pools_by(key_of, series, rising, left_out)) {
            explain_by_sum(series, pool, sum_of_tracks(series, pool.tracks), Pattern::transfer,
                           spent);
        }
        drop_explained(rising);
    };
    explain_by([](const Track& track) { return static_cast<double>(track.line); }, spent);
    explain_by([](const Track& /*any*/) { return 0.0; }, std::vector<bool>(spent.size()));
}

}  // namespace heapscope::growth
