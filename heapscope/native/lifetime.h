// The recorder through fork and the ways that a process ends.
#pragma once

#include "heapscope/format/records.h"

namespace heapscope::native {

void follow_forks();
void follow_exit();

/// Completes both files, if they are this process's and the recorder can be had. If so, it keeps
/// the lock, and other threads wait at their next allocation. Safe in a signal handler.
bool finish_files(format::EndReason reason);

/// After `finish_files`, for an `exec` that failed.
void resume_files();

}  // namespace heapscope::native
