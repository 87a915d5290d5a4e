// Finishes the recorder's files in each of the ways that a process can end.
#pragma once

#include "heapscope/format/records.h"

namespace heapscope::native {

void follow_exit();

/// Completes both files, if they belong to this process and the recorder can be locked. On success
/// it keeps the locks, so other threads wait at their next allocation. It is safe in a signal
/// handler. The caller must hold a `SessionUse`.
bool finish_files(format::EndReason reason);

/// Like `finish_files`, but then stops counting and releases the locks.
bool finish_and_stop_counting(format::EndReason reason);

/// Undoes `finish_files` after an `exec` has failed.
void resume_files();

}  // namespace heapscope::native
