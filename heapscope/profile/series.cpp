#include "heapscope/profile/series.h"

#include <algorithm>

#include "heapscope/base/glob.h"
#include "heapscope/base/text.h"

namespace heapscope::profile {
namespace {

using Counts = std::map<std::string_view, std::size_t>;
using SeriesNames = std::map<std::string_view, std::string>;

/// Splits a name into text and numbers in turn: `t0.5_step12` gives `t`, `0.5`, `_step`, `12`.
std::vector<std::string_view> split_at_numbers(std::string_view name) {
    std::vector<std::string_view> parts;
    while (!name.empty()) {
        const bool is_number = parts.size() % 2 == 1;
        parts.push_back(first_chars(name, is_number ? name.find_first_not_of("0123456789.")
                                                    : name.find_first_of("0123456789")));
        name.remove_prefix(parts.back().size());
    }
    return parts;
}

/// Maps each snapshot name to the name of its series. A number in a name is taken for a step
/// counter if it has more distinct values than any name has repeats. So `phase1` and `phase2`,
/// taken in each iteration, stay two series.
SeriesNames name_series(const Counts& counts) {
    std::map<std::vector<std::string_view>, std::vector<std::string_view>> families;
    for (const auto& [name, count] : counts) {
        std::vector<std::string_view> parts = split_at_numbers(name);
        for (std::size_t i = 1; i < parts.size(); i += 2) {
            parts[i] = {};
        }
        families[parts].push_back(name);
    }
    SeriesNames series;
    for (const auto& [texts, names] : families) {
        std::vector<Counts> values(texts.size());
        std::size_t most_repeats = 0;
        for (const std::string_view name : names) {
            const std::vector<std::string_view> parts = split_at_numbers(name);
            for (std::size_t i = 1; i < parts.size(); i += 2) {
                ++values[i][parts[i]];
            }
            most_repeats = std::max(most_repeats, counts.at(name));
        }
        for (const std::string_view name : names) {
            const std::vector<std::string_view> parts = split_at_numbers(name);
            std::string& glob = series[name];
            for (std::size_t i = 0; i < parts.size(); ++i) {
                glob += values[i].size() > most_repeats ? "*" : parts[i];
            }
        }
    }
    return series;
}

}  // namespace

std::vector<Series> all_series(const Profile& profile, const std::optional<std::string>& chosen) {
    Counts counts;
    for (const State& state : profile.states) {
        if (state.is_requested()) {
            ++counts[profile.text(state.name)];
        }
    }
    SeriesNames series_names = name_series(counts);
    if (chosen) {
        const bool is_exact = counts.contains(*chosen);
        for (auto& [name, series] : series_names) {
            if (is_exact ? name == *chosen : glob_matches(*chosen, name)) {
                series = *chosen;
            }
        }
    }
    std::vector<Series> all;
    std::map<std::string_view, std::size_t> positions;
    for (const std::size_t state : profile.snapshots) {
        if (profile.states[state].is_requested()) {
            const std::string& name = series_names.at(profile.text(profile.states[state].name));
            const auto [entry, is_new] = positions.try_emplace(name, all.size());
            if (is_new) {
                all.push_back({name, {}});
            }
            all[entry->second].states.push_back(state);
        }
    }
    std::ranges::stable_sort(all, std::greater(),
                             [](const Series& series) { return series.states.size(); });
    return all;
}

}  // namespace heapscope::profile
