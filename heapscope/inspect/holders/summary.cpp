#include "heapscope/inspect/holders/summary.h"

#include <tuple>

#include "heapscope/inspect/holders/folding.h"

namespace heapscope::inspect {
namespace {

using format::RootKind;
using format::RootTotal;
using recorder::Holding;
using recorder::no_link;

constexpr std::size_t most_holders_of_a_site = 50;
constexpr std::size_t most_further_roots = 200;
constexpr std::uint32_t unnumbered = ~0U;

/// What one root holds of one site.
struct Share {
    recorder::SiteId site{};
    RootNumber root = 0;
    /// The group with the most bytes, whose path is shown.
    GroupNumber group = 0;
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
};

/// These roots say how much is lost or may be lost, so they are never summed with others.
bool is_always_listed(const Root& root) {
    return root.claim == Claim::none || (root.name.flags & format::root_flag::preexisting) != 0;
}

class Summary {
public:
    Summary(const PathGraph& graph, std::span<const Root> roots, std::span<const LiveBlock> origins,
            SiteTally& sites);

    void add_holdings();
    void add_further_roots();

    recorder::Holders result;

private:
    bool is_counted(const Group& group) const {
        return group.blocks != 0 && !origins_[group.kind.origin].is_preexisting();
    }
    Vector<Share> shares_by_site() const;
    std::uint32_t number_root(RootNumber root);
    std::uint32_t number_others(RootKind kind);
    std::uint32_t number_link(GroupNumber group);

    const PathGraph& graph_;
    std::span<const Root> roots_;
    std::span<const LiveBlock> origins_;
    SiteTally& sites_;
    const FoldedPaths paths_ = fold_paths(graph_);
    Vector<format::RootTotals> totals_;
    // Their numbers in the result.
    Vector<std::uint32_t> root_numbers_;
    Vector<std::uint32_t> others_numbers_;
    Vector<std::uint32_t> link_numbers_;
};

Summary::Summary(const PathGraph& graph, std::span<const Root> roots,
                 std::span<const LiveBlock> origins, SiteTally& sites)
    : graph_(graph), roots_(roots), origins_(origins), sites_(sites) {
    root_numbers_.grow_to(roots.size(), unnumbered);
    others_numbers_.grow_to(index_of(RootKind::count), unnumbered);
    link_numbers_.grow_to(paths_.steps.size(), no_link);
    totals_.grow_to(roots.size());
    for (const Group& group : graph.groups()) {
        if (is_counted(group)) {
            totals_[group.root][RootTotal::bytes] += group.bytes;
            totals_[group.root][RootTotal::blocks] += group.blocks;
        }
    }
    for (RootNumber root = 0; root < roots.size(); ++root) {
        totals_[root][RootTotal::sole_bytes] =
            totals_[root][RootTotal::bytes] - roots[root].shared_bytes;
    }
}

/// Returns the shares sorted by site, and within a site with the largest first.
Vector<Share> Summary::shares_by_site() const {
    const std::span<const Group> groups = graph_.groups();
    WordMap<Share> by_site_and_root;
    for (GroupNumber number = 0; number < groups.size(); ++number) {
        const Group& group = groups[number];
        if (!is_counted(group)) {
            continue;
        }
        const recorder::SiteId site = sites_.counted_site(origins_[group.kind.origin]);
        Share& share = by_site_and_root[std::uint64_t{index_of(site)} << 32 | group.root];
        const bool leads = share.blocks == 0 || group.bytes > groups[share.group].bytes;
        share = {site, group.root, leads ? number : share.group, share.bytes + group.bytes,
                 share.blocks + group.blocks};
    }
    Vector<Share> shares;
    for (const auto& [key, share] : by_site_and_root) {
        shares.push_back(share);
    }
    std::ranges::sort(shares, {}, [](const Share& share) {
        return std::tuple(share.site, -share.bytes, share.root);
    });
    return shares;
}

std::uint32_t Summary::number_root(RootNumber root) {
    if (root_numbers_[root] == unnumbered) {
        root_numbers_[root] = result.roots.count();
        result.roots.push_back({roots_[root].name, totals_[root]});
    }
    return root_numbers_[root];
}

std::uint32_t Summary::number_others(RootKind kind) {
    std::uint32_t& number = others_numbers_[index_of(kind)];
    if (number == unnumbered) {
        number = result.roots.count();
        result.roots.push_back({{kind, format::root_flag::others}});
    }
    return number;
}

std::uint32_t Summary::number_link(GroupNumber group) {
    Vector<std::uint32_t> new_steps;
    std::uint32_t known = paths_.step_of[group];
    while (link_numbers_[known] == no_link && paths_.steps[known].entry != no_edge) {
        new_steps.push_back(known);
        known = paths_.step_of[graph_.edges()[paths_.steps[known].entry].from];
    }
    std::uint32_t parent = link_numbers_[known];
    for (std::size_t left = new_steps.size(); left-- > 0;) {
        const Step& step = paths_.steps[new_steps[left]];
        const Edge& entry = graph_.edges()[step.entry];
        const BlockKind& kind = graph_.groups()[step.leader].kind;
        const LiveBlock& origin = origins_[kind.origin];
        result.links.push_back({parent, sites_.named_site(origin), kind.class_name, step.shape,
                                entry.interior_blocks > entry.blocks / 2, origin.is_preexisting(),
                                step.blocks});
        parent = link_numbers_[new_steps[left]] = result.links.count() - 1;
    }
    return parent;
}

void Summary::add_holdings() {
    // The largest holdings get their paths first, because only a limited number of callers is
    // named.
    Vector<Share> listed;
    WordMap<Holding> sums;
    std::size_t place = 0;
    for (recorder::SiteId site = recorder::SiteId::none; const Share& share : shares_by_site()) {
        place = std::exchange(site, share.site) == share.site ? place + 1 : 0;
        const Root& root = roots_[share.root];
        if (place < most_holders_of_a_site || is_always_listed(root)) {
            listed.push_back(share);
            continue;
        }
        const std::uint32_t others = number_others(root.name.kind);
        Holding& sum = sums[std::uint64_t{index_of(site)} << 32 | others];
        sum = {site, others, no_link, sum.bytes + share.bytes, sum.blocks + share.blocks};
    }
    std::ranges::sort(listed, {}, [](const Share& share) {
        return std::tuple(-share.bytes, share.site, share.root);
    });
    for (const Share& share : listed) {
        result.holdings.push_back({share.site, number_root(share.root), number_link(share.group),
                                   share.bytes, share.blocks});
    }
    for (const auto& [key, sum] : sums) {
        result.holdings.push_back(sum);
    }
}

void Summary::add_further_roots() {
    Vector<RootNumber> further;
    for (RootNumber root = 0; root < roots_.size(); ++root) {
        if (root_numbers_[root] == unnumbered && totals_[root][RootTotal::blocks] != 0) {
            further.push_back(root);
        }
    }
    std::ranges::sort(further, {}, [&](RootNumber root) {
        return std::pair(-totals_[root][RootTotal::sole_bytes], root);
    });
    for (std::size_t place = 0; place < further.size(); ++place) {
        const RootNumber root = further[place];
        if (place < most_further_roots || is_always_listed(roots_[root])) {
            number_root(root);
        } else {
            const std::uint32_t others = number_others(roots_[root].name.kind);
            result.roots[others].totals += totals_[root];
        }
    }
}

}  // namespace

recorder::Holders summarize(const PathGraph& graph, std::span<const Root> roots,
                            std::span<const LiveBlock> origins, SiteTally& sites) {
    Summary summary(graph, roots, origins, sites);
    summary.add_holdings();
    summary.add_further_roots();
    return std::move(summary.result);
}

}  // namespace heapscope::inspect
