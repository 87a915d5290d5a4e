// The records of an inspection: what is resident, and what holds the blocks.
#include "heapscope/profile/profile_parser.h"

namespace heapscope::profile {

using format::Cursor;

void ProfileParser::read_inspection(Cursor& in) {
    if (profile_.states.empty()) {
        records_.refuse("an inspection comes before the first state");
    }
    const format::InspectionHead head = format::read_inspection_head(in);
    check_range(head.totals.values);
    Inspection inspection{profile_.states.size() - 1, head.reason, std::string(head.allocator),
                          (head.flags & format::inspection_flag::explains_allocator) != 0,
                          head.totals};
    format::SiteUses sum;
    format::read_site_list<SiteUse>(in, [&](std::uint64_t number, const format::SiteUses& use) {
        const SiteId id = site_id(number);
        check_range(use.values);
        check_range((sum += use).values);
        if (is_wanted(id)) {
            inspection.sites.push_back({id, use});
        }
    });
    profile_.inspections.push_back(std::move(inspection));
}

void ProfileParser::read_holders(Cursor& in) {
    if (profile_.inspections.empty() || profile_.inspections.back().holders) {
        records_.refuse("a holders record does not follow an inspection");
    }
    Holders holders{std::string(in.text()), format::ScanTotals::read(in)};
    check_range(holders.totals.values);

    format::RootTotals held;
    read_table(in, 0, [&] {
        holders.roots.push_back(read_root(in));
        check_range((held += holders.roots.back().totals).values);
    });
    read_table(in, 0, [&] { holders.links.push_back(read_link(in, holders.links.size())); });
    format::RootTotals sum;
    read_table(in, 0, [&] {
        const Holding holding{site_id(in.uint()),
                              defined<std::size_t>(in.uint(), holders.roots.size(), "root"),
                              read_optional<std::size_t>(in, holders.links.size(), "link"),
                              read_amount(in), read_amount(in)};
        check_range((sum += {{holding.bytes, holding.blocks}}).values);
        if (is_wanted(holding.site)) {
            holders.holdings.push_back(holding);
        }
    });
    profile_.inspections.back().holders = std::move(holders);
}

Root ProfileParser::read_root(Cursor& in) const {
    Root root{defined<RootKind>(in.uint(), index_of(RootKind::count), "kind of root")};
    const std::uint64_t flags = in.uint();
    root.is_others = (flags & format::root_flag::others) != 0;
    root.is_main_thread = (flags & format::root_flag::main_thread) != 0;
    root.is_preexisting = (flags & format::root_flag::preexisting) != 0;
    root.name = string_id(in.uint());
    root.object = string_id(in.uint());
    root.place = read_location(in);
    root.mapper = read_optional<SiteId>(in, profile_.sites.size(), "site");
    root.thread = in.uint();
    root.thread_name = string_id(in.uint());
    root.totals = format::RootTotals::read(in);
    check_range(root.totals.values);
    return root;
}

Link ProfileParser::read_link(Cursor& in, std::size_t earlier_links) const {
    Link link{read_optional<std::size_t>(in, earlier_links, "link"), site_id(in.uint()),
              string_id(in.uint()),
              defined<LinkShape>(in.uint(), index_of(LinkShape::count), "shape")};
    const std::uint64_t flags = in.uint();
    link.is_interior = (flags & format::link_flag::interior) != 0;
    link.is_preexisting = (flags & format::link_flag::preexisting) != 0;
    link.blocks = read_amount(in);
    return link;
}

template <typename Id>
std::optional<Id> ProfileParser::read_optional(Cursor& in, std::size_t size,
                                               std::string_view what) const {
    const std::uint64_t number = in.uint();
    return number != 0 ? std::optional(defined<Id>(number - 1, size, what)) : std::nullopt;
}

std::int64_t ProfileParser::read_amount(Cursor& in) const {
    const auto amount = static_cast<std::int64_t>(in.uint());
    check_range({&amount, 1});
    return amount;
}

}  // namespace heapscope::profile
