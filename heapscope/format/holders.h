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
    /// These two are not real roots. They collect the unreachable blocks.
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

/// Each block is counted under one root only: the one whose path to it is the most informative.
enum class RootTotal : std::uint8_t {
    bytes,
    blocks,
    /// The bytes that no other root leads to.
    sole_bytes,
    count,
};

/// How the blocks of one step of a path point to each other.
enum class LinkShape : std::uint8_t { none, list, tree, count };

namespace link_flag {
/// Most pointers to these blocks are interior pointers, so they may be ordinary numbers.
inline constexpr std::uint64_t interior = 1;
/// Most of the blocks are from before an attach.
inline constexpr std::uint64_t preexisting = 2;
}  // namespace link_flag

/// What the scan could not see. Blocks that only these point to are taken for lost.
enum class ScanTotal : std::uint8_t {
    /// Memory that has contents but was not read: it is protected, or a device's, or shared and so
    /// far touched only by other processes, or swapped out under `userfaultfd`.
    unread_bytes,
    threads_without_registers,
    count,
};

using RootTotals = Fields<RootTotal>;
using ScanTotals = Fields<ScanTotal>;

}  // namespace heapscope::format
