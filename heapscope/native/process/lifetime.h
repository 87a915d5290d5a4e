// The recorder through the ways that a process ends.
#pragma once

#include "heapscope/format/records.h"

namespace heapscope::native {

void follow_exit();

/// Completes both files, if they are this process's and the recorder can be had. If so, it keeps
/// the locks, and other threads wait at their next allocation. Safe in a signal handler. The
/// caller keeps the session in use.
bool finish_files(format::EndReason reason);

/// `finish_files`, after which nothing is counted and no thread waits.
bool finish_and_stop_counting(format::EndReason reason);

/// After `finish_files`, for an `exec` that failed.
void resume_files();

}  // namespace heapscope::native
