// The verdict on the resident size in words: by how much it rises, where, and what to try next.
#pragma once

#include "heapscope/analysis/growth/merged.h"
#include "heapscope/report/text.h"

namespace heapscope::report {

/// The rise of the resident size, its part and lines, and what to try next. Empty unless it rises.
std::string resident_growth_section(const growth::Summary& process, bool names_process,
                                    const Style& style);

/// The same for the process in which it fares worst.
std::string resident_growth_section(const growth::MergedGrowth& merged, const Style& style);

// The following return plain sentences, which are not yet printable.

/// Whether a sentence on a rising resident size ends with what to try next.
enum class Advice : std::uint8_t { given, left_out };

/// `the resident size grows by about 64.0 KiB a step, from 23.0 MiB to 173 MiB, in mappings`; empty
/// unless it rises.
std::string describe_resident_rise(const growth::Summary& process, Advice advice);

/// That it is steady, or why that cannot be told. Empty if it rises, or there is nothing to say.
std::string describe_level_resident(const growth::Summary& process);

/// `in mappings`, `in CPython's arenas` or `in threads' stacks`; empty for the heap.
std::string describe_kind(profile::MemoryKind kind,
                          analysis::ManagedHeap heap = analysis::ManagedHeap::none);

/// How to see the objects in such a heap; empty for none.
std::string describe_managed_heap(analysis::ManagedHeap heap);

}  // namespace heapscope::report
