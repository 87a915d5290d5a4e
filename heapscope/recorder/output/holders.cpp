#include "heapscope/recorder/output/holders.h"

namespace heapscope::recorder {

Encoder encode_holders(const Holders& holders, Definitions& definitions) {
    const auto number = [&](auto id) { return definitions.number_of(id); };
    const auto optional_link = [](std::uint32_t link) { return link == no_link ? 0 : link + 1; };
    Encoder out;
    out.text(holders.problem).fields(holders.unseen).uint(holders.roots.size());
    for (const auto& [root, totals] : holders.roots) {
        out.uint(index_of(root.kind)).uint(root.flags);
        out.uint(number(root.name)).uint(number(root.object));
        out.uint(number(root.place.function)).uint(number(root.place.file)).uint(root.place.line);
        out.uint(root.mapper == SiteId::none ? 0 : number(root.mapper) + 1);
        out.uint(root.thread).uint(number(root.thread_name)).fields(totals);
    }
    out.uint(holders.links.size());
    for (const PathLink& link : holders.links) {
        out.uint(optional_link(link.parent)).uint(number(link.site)).uint(number(link.class_name));
        out.uint(index_of(link.shape));
        out.uint((link.is_interior ? format::link_flag::interior : 0) |
                 (link.is_preexisting ? format::link_flag::preexisting : 0));
        out.uint(static_cast<std::uint64_t>(link.blocks));
    }
    out.uint(holders.holdings.size());
    for (const Holding& holding : holders.holdings) {
        out.uint(number(holding.site)).uint(holding.root).uint(optional_link(holding.link));
        out.uint(static_cast<std::uint64_t>(holding.bytes));
        out.uint(static_cast<std::uint64_t>(holding.blocks));
    }
    return out;
}

}  // namespace heapscope::recorder
