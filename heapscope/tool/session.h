// The state of the one process that the tool runs in.
#pragma once

#include "heapscope/base/immortal.h"
#include "heapscope/recorder/recorder.h"
#include "heapscope/tool/heap/heap.h"

namespace heapscope::tool {

inline constinit Immortal<protocol::Options> the_options;
inline constinit Immortal<recorder::Recorder> the_recorder;
inline constinit Immortal<recorder::Mappings> the_mappings;
inline constinit Immortal<Heap> the_heap;

}  // namespace heapscope::tool
