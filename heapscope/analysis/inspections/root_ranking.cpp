#include "heapscope/analysis/inspections/root_ranking.h"

#include <fmt/format.h>

#include <algorithm>

#include "heapscope/profile/error.h"

namespace heapscope::analysis {
namespace {

using profile::RootTotal;

class RootSums {
public:
    explicit RootSums(Threads threads) : threads_(threads) {}

    void add(const RankedRoot& row) {
        const auto [entry, is_new] = sums_.try_emplace(root_key(row.root, threads_), row);
        if (!is_new) {
            entry->second.root.join(row.root);
            entry->second.totals += row.totals;
        }
    }

    RootRanking ranked(std::vector<ChosenScan> scans) const {
        RootRanking ranking{std::move(scans)};
        for (const auto& [key, row] : sums_) {
            if (row.totals != format::RootTotals{}) {
                const bool is_single =
                    !row.root.is_others && !row.root.is_unreachable() && !row.root.is_preexisting;
                (is_single ? ranking.roots : ranking.rest).push_back(row);
                ranking.bytes += row.totals[RootTotal::bytes];
            }
        }
        std::ranges::stable_sort(ranking.roots, std::greater(), [](const RankedRoot& row) {
            return std::pair(row.totals[RootTotal::sole_bytes], row.totals[RootTotal::bytes]);
        });
        std::ranges::stable_sort(ranking.rest, std::greater(), [](const RankedRoot& row) {
            return row.totals[RootTotal::bytes];
        });
        return ranking;
    }

private:
    Threads threads_;
    std::map<std::string, RankedRoot> sums_;
};

}  // namespace

RootRanking rank_roots(const CodeModel& code, const std::optional<std::string>& selector) {
    const ChosenScan chosen = select_scan(code.profile(), selector);
    const profile::Inspection& inspection = code.profile().inspections[chosen.inspection.index];
    const profile::Holders* scan = scan_of(inspection);
    if (scan == nullptr) {
        throw Error(fmt::format("{}: inspection:{} has no scan for pointers, as {}", chosen.path,
                                chosen.inspection.index, chosen.problem));
    }
    const HolderFinder finder(code, inspection, Threads::apart);
    RootSums sums(Threads::apart);
    for (std::size_t i = 0; i < scan->roots.size(); ++i) {
        sums.add({finder.root(i), scan->roots[i].totals});
    }
    return sums.ranked({chosen});
}

RootRanking sum_of(std::span<const RootRanking> processes, Threads threads) {
    RootSums sums(threads);
    std::vector<ChosenScan> scans;
    for (const RootRanking& process : processes) {
        scans.insert(scans.end(), process.scans.begin(), process.scans.end());
        for (const std::vector<RankedRoot>* rows : {&process.roots, &process.rest}) {
            std::ranges::for_each(*rows, [&](const RankedRoot& row) { sums.add(row); });
        }
    }
    return sums.ranked(std::move(scans));
}

}  // namespace heapscope::analysis
