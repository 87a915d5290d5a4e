// Explains the resident size, and has `holders/` find what points to the blocks.
//
// The kernel says which pages are resident; each is then given to one part, so the parts add up to
// the kernel's figure:
//
//     | block | header | free | block |      a page with live blocks: heap, overhead and pinned
//     |             free              |      the allocator's, and perhaps releasable
//     |  mapping, stack, file, ...    |      that part's
#pragma once

#include "heapscope/inspect/process.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::inspect {

/// Runs the inspection that is due. The profile gets its result, or a warning that says why there
/// is none. It needs all parts of the recorder.
void run_inspection(const Views& program, recorder::Recorder& recorder);

}  // namespace heapscope::inspect
