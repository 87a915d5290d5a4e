// Warnings about how the executable was linked.
#pragma once

#include "heapscope/native/symbol_reader.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::native {

/// Call once, when the recorder has begun and there is no other thread.
void check_executable(const SymbolReader& reader, recorder::Recorder& recorder);

/// Says why nothing was recorded, if the linker is to blame. Call at exit, under the lock.
bool explain_lost_requests(recorder::Recorder& recorder);

}  // namespace heapscope::native
