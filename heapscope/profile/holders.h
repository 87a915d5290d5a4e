// The result of an inspection's scan for pointers: what keeps each site's blocks alive.
//
//     Root <- Link <- Link <- Link          each link is the blocks of one step of a path
//                              ^
//                           Holding         the bytes of one site that one root holds
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heapscope/format/holders.h"
#include "heapscope/profile/ids.h"

namespace heapscope::profile {

using format::LinkShape;
using format::RootKind;
using format::RootTotal;
using format::ScanTotal;

struct Root {
    RootKind kind = RootKind::global;
    /// This entry is no single root, but the sum of the smaller roots of its kind.
    bool is_others = false;
    /// The variable; empty if there is no symbol or debug information for it.
    StringId name{};
    /// The object file of a global or thread-local root, or of a frame.
    StringId object{};
    /// For a root on a stack or in a register: its function, and the line that declares the
    /// variable. If the variable is unknown, it is the line that the function is executing.
    Location place;
    /// The site that made a mapping.
    std::optional<SiteId> mapper;
    /// The system's id of the thread, or 0.
    std::uint64_t thread = 0;
    StringId thread_name{};
    bool is_main_thread = false;
    /// Memory from before an attach that no other root is known to lead to.
    bool is_preexisting = false;
    format::RootTotals totals;
};

struct Link {
    /// The link that points to this one, which comes earlier in the list. If it is missing, a root
    /// points to this link.
    std::optional<std::size_t> parent;
    /// The site of most of its blocks. A list or a tree may have blocks of other sites too.
    SiteId site{};
    /// Empty unless the blocks begin with a pointer to a virtual table.
    StringId class_name{};
    LinkShape shape = LinkShape::none;
    bool is_interior = false;
    bool is_preexisting = false;  ///< from before an attach
    std::int64_t blocks = 0;
};

struct Holding {
    SiteId site{};
    std::size_t root = 0;
    /// The link that most of these bytes are in. Its ancestors are the path.
    std::optional<std::size_t> link;
    std::int64_t bytes = 0;
    std::int64_t blocks = 0;
};

struct Holders {
    /// If the scan could not run, the reason, worded to follow "as": "its threads could not ...".
    /// The lists are then empty.
    std::string problem;
    format::ScanTotals totals;
    /// With `only_thread`, roots and links are still the whole process's.
    std::vector<Root> roots;
    std::vector<Link> links;
    std::vector<Holding> holdings;
};

}  // namespace heapscope::profile
