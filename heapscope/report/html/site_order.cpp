#include "heapscope/report/html/site_order.h"

#include <algorithm>
#include <cmath>

#include "heapscope/report/html/thinning.h"

namespace heapscope::report::html {
namespace {

using profile::Counter;
using profile::Counters;
using profile::index_of;
using profile::Profile;
using profile::SiteId;

std::vector<Counters> highest_counters(const Profile& profile) {
    std::vector<Counters> now(profile.sites.size());
    std::vector<Counters> highest(profile.sites.size());
    for (std::size_t state = 0; state < profile.states.size(); ++state) {
        profile.for_each_change(state, [&](SiteId site, const Counters& change) {
            const Counters& counters = now[index_of(site)] += change;
            auto& most = highest[index_of(site)].values;
            for (std::size_t i = 0; i < Counters::size; ++i) {
                most[i] = std::max(most[i], counters.values[i]);
            }
        });
    }
    return highest;
}

/// Raises each site's weight to its share of one counter.
void weigh(std::vector<double>& weights, const std::vector<Counters>& sites, Counter counter) {
    const auto amount = [&](const Counters& site) {
        return std::abs(static_cast<double>(site[counter]));
    };
    double sum = 0;
    for (const Counters& site : sites) {
        sum += amount(site);
    }
    for (std::size_t i = 0; sum > 0 && i < sites.size(); ++i) {
        weights[i] = std::max(weights[i], amount(sites[i]) / sum);
    }
}

/// What each site gained in the second half of the steps, by when a warm-up is over.
std::vector<Counters> late_gains(const Profile& profile, const std::vector<std::size_t>& steps) {
    std::vector<Counters> gains(profile.sites.size());
    for (std::size_t state = steps[(steps.size() - 1) / 2] + 1; state <= steps.back(); ++state) {
        profile.for_each_change(
            state, [&](SiteId site, const Counters& change) { gains[index_of(site)] += change; });
    }
    return gains;
}

}  // namespace

std::vector<SiteId> sites_by_weight(const Profile& profile,
                                    const std::vector<profile::Series>& series) {
    if (profile.states.empty()) {
        return {};
    }
    std::vector<double> weights(profile.sites.size());
    const std::vector<Counters> highest = highest_counters(profile);
    for (const Counter counter : {Counter::live_bytes, Counter::live_blocks,
                                  Counter::allocated_bytes, Counter::allocated_blocks}) {
        weigh(weights, highest, counter);
    }
    weigh(weights, profile::counters_at(profile, profile.peak), Counter::live_bytes);
    weigh(weights, profile.latest, Counter::live_bytes);
    for (std::size_t i = 0; i < std::min(series.size(), most_step_axes); ++i) {
        weigh(weights, late_gains(profile, series[i].states), Counter::live_bytes);
    }
    std::vector<SiteId> sites;
    for (std::size_t i = 0; i < weights.size(); ++i) {
        if (weights[i] > 0 && !profile.sites[i].inherited) {
            sites.push_back(static_cast<SiteId>(i));
        }
    }
    std::stable_sort(sites.begin(), sites.end(), [&](SiteId a, SiteId b) {
        return weights[index_of(a)] > weights[index_of(b)];
    });
    return sites;
}

}  // namespace heapscope::report::html
