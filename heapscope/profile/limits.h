// The readers refuse input beyond these limits. docs/commands.md lists the same figures.
#pragma once

#include <cstddef>
#include <cstdint>

namespace heapscope::profile::limits {

/// Frames in a stack, and levels in a Massif tree. Massif's own `--depth` ends at 200.
inline constexpr std::size_t stack_depth = 10'000;
inline constexpr std::size_t inlined_depth = 1'000;
inline constexpr std::size_t massif_line_bytes = std::size_t{16} << 20;
/// The limit for each of a process's tables: strings, frames, stacks, sites and states.
inline constexpr std::size_t table_entries = 50'000'000;
/// Leaves room to add and subtract totals without overflow.
inline constexpr std::int64_t largest_total = std::int64_t{1} << 61;

inline constexpr std::uint64_t decompressed_bytes = std::uint64_t{4} << 30;
/// Past this much output, the ratio is limited too, so that a small file cannot take minutes.
inline constexpr std::uint64_t any_ratio_bytes = std::uint64_t{128} << 20;
inline constexpr std::uint64_t compression_ratio = 500;

}  // namespace heapscope::profile::limits
