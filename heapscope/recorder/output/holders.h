// What an inspection found to hold the blocks. docs/format.md says what each field means.
#pragma once

#include "heapscope/format/holders.h"
#include "heapscope/recorder/output/definitions.h"

namespace heapscope::recorder {

inline constexpr std::uint32_t no_link = ~0U;

struct RootName {
    format::RootKind kind = format::RootKind::global;
    std::uint8_t flags = 0;
    StringId name = StringId::empty;
    StringId object = StringId::empty;
    Location place{};
    SiteId mapper = SiteId::none;
    std::uint64_t thread = 0;
    StringId thread_name = StringId::empty;

    friend bool operator==(const RootName&, const RootName&) = default;
};

struct HoldingRoot {
    RootName name;
    format::RootTotals totals;
};

struct PathLink {
    std::uint32_t parent = no_link;
    SiteId site{};
    StringId class_name = StringId::empty;
    format::LinkShape shape = format::LinkShape::none;
    bool is_interior = false;
    bool is_preexisting = false;
    std::int64_t blocks = 0;
};

struct Holding {
    SiteId site{};
    std::uint32_t root = 0;
    std::uint32_t link = no_link;
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
};

struct Holders {
    /// Why the scan failed, if it did. The text must outlive the recorder.
    std::string_view problem;
    format::ScanTotals unseen;
    Vector<HoldingRoot> roots;
    Vector<PathLink> links;
    Vector<Holding> holdings;
};

/// The payload of a holders record. Flush the definitions before it is written.
Encoder encode_holders(const Holders& holders, Definitions& definitions);

}  // namespace heapscope::recorder
