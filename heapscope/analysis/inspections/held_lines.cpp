#include "heapscope/analysis/inspections/held_lines.h"

#include <algorithm>

namespace heapscope::analysis {
namespace {

using profile::Holding;
using profile::RootKind;
using profile::SiteUse;

constexpr std::size_t most_gaining_lines = 3;

/// One scan, with its holdings sorted by line.
struct ScanByLine {
    ScanByLine(const CodeModel& code, const profile::Inspection& inspection, Threads threads)
        : finder(code, inspection, threads) {
        for (const Holding& holding : scan_of(inspection)->holdings) {
            if (!code.stack_of(holding.site).is_left_out) {
                holdings[line_use_key(code, holding.site)].push_back(&holding);
            }
        }
    }

    HolderFinder finder;
    std::map<LineUses::key_type, Holdings> holdings;
};

struct Row {
    LineUses::key_type key;
    LineUse line;
    std::optional<std::int64_t> gained_bytes;
};

/// Also adds up the totals of `result`.
LineUses lines_of(const CodeModel& code, const profile::Holders& scan, HeldLines& result) {
    std::map<profile::SiteId, format::SiteUses> uses;
    for (const Holding& holding : scan.holdings) {
        if (code.stack_of(holding.site).is_left_out) {
            result.ignored_bytes += holding.bytes;
            continue;
        }
        uses[holding.site][SiteUse::bytes] += holding.bytes;
        uses[holding.site][SiteUse::blocks] += holding.blocks;
        const RootKind kind = scan.roots[holding.root].kind;
        result.bytes += holding.bytes;
        result.lost_bytes += kind == RootKind::lost ? holding.bytes : 0;
        result.cycle_bytes += kind == RootKind::cycle ? holding.bytes : 0;
        result.maybe_lost_bytes += scan.roots[holding.root].is_preexisting ? holding.bytes : 0;
    }
    std::vector<profile::InspectedSite> sites;
    sites.reserve(uses.size());
    for (const auto& [site, use] : uses) {
        sites.push_back({site, use});
    }
    return uses_by_line(code, sites, Stackless::kept);
}

}  // namespace

HeldLines held_lines_of(const CodeModel& code, const HoldersQuery& query) {
    const profile::Profile& profile = code.profile();
    HeldLines result{select_scan(profile, query.at), profile.only_thread};
    const profile::Inspection& inspection = profile.inspections[result.scan.inspection.index];
    const profile::Holders* scan = scan_of(inspection);
    if (scan == nullptr) {
        return result;
    }
    ScanByLine now(code, inspection, query.threads);
    std::optional<ScanByLine> earlier;
    if (result.scan.earlier) {
        earlier.emplace(code, profile.inspections[result.scan.earlier->index], query.threads);
    }
    std::vector<Row> rows;
    for (const auto& [key, line] : lines_of(code, *scan, result)) {
        rows.push_back({key, line});
        if (earlier) {
            rows.back().gained_bytes = line.use[SiteUse::bytes] - bytes_of(earlier->holdings[key]);
        }
    }
    const auto with_holders = [&](const Row& row) {
        HeldLine line{listed_line(code, row.line), now.finder.holders_of(now.holdings[row.key]),
                      row.gained_bytes};
        if (earlier) {
            earlier->finder.set_gains(line.holders, earlier->holdings[row.key]);
        }
        return line;
    };

    std::ranges::stable_sort(rows, std::greater(),
                             [](const Row& row) { return row.line.use[SiteUse::bytes]; });
    const std::size_t listed = std::min(rows.size(), query.most_lines);
    std::ranges::transform(std::span(rows).first(listed), std::back_inserter(result.lines),
                           with_holders);
    const std::span<Row> rest = std::span(rows).subspan(listed);
    std::ranges::stable_sort(rest, std::greater(), &Row::gained_bytes);
    for (const Row& row : rest) {
        ++result.unlisted_lines;
        result.unlisted_bytes += row.line.use[SiteUse::bytes];
        if (row.gained_bytes > 0 && result.gaining_lines.size() < most_gaining_lines) {
            result.gaining_lines.push_back(with_holders(row));
        }
    }
    return result;
}

}  // namespace heapscope::analysis
