// The vocabulary of a holders record, which says what points to the blocks of each site.
#pragma once

#include "heapscope/format/state.h"

namespace heapscope::format {

enum class RootKind : std::uint8_t {
    global,
    thread_local_data,
    stack,
    cpu_register,
    mapping,
    /// These two stand for the blocks that no root leads to.
    lost,
    cycle,
    count,
};

namespace root_flag {
/// The sum of the smaller roots of its kind. It has no name, and its holdings have no path.
inline constexpr std::uint64_t others = 1;
inline constexpr std::uint64_t main_thread = 2;
/// On a root of the kind `mapping`: memory from before an attach, which may be freed or lost.
inline constexpr std::uint64_t preexisting = 4;
}  // namespace root_flag

/// A block counts for one root: the one with the most telling path to it.
enum class RootTotal : std::uint8_t {
    bytes,
    blocks,
    /// Those of its bytes that no other root leads to.
    sole_bytes,
    count,
};

/// How the blocks of one step of a path point to each other.
enum class LinkShape : std::uint8_t { none, list, tree, count };

namespace link_flag {
/// Most pointers to these blocks are to their insides, so they may be mere numbers.
inline constexpr std::uint64_t interior = 1;
/// Most of the blocks are from before an attach.
inline constexpr std::uint64_t preexisting = 2;
}  // namespace link_flag

/// What the scan could not see. Blocks that only these point to are taken for lost.
enum class ScanTotal : std::uint8_t {
    /// Resident, but protected or a device's.
    unread_bytes,
    threads_without_registers,
    count,
};

using RootTotals = Fields<RootTotal>;
using ScanTotals = Fields<ScanTotal>;

}  // namespace heapscope::format
