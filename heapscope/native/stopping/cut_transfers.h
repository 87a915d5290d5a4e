// A blocking write, or a read with MSG_WAITALL, returns a short count if its thread is stopped
// halfway. Such a thread goes on in a few instructions of the profiler's, which move the rest of
// the data and return the whole count to the program.
#pragma once

#include "heapscope/native/stopping/traced_thread.h"

namespace heapscope::native {

/// For a stopped thread of this process. Changes its registers if its transfer was cut short.
void finish_cut_transfer(TracedThread& thread);

/// The registers as the program had them, if the thread is waiting for the rest of a transfer.
void undo_detour(SavedRegisters& registers);

}  // namespace heapscope::native
