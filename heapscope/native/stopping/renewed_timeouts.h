// A restarted call begins its timeout anew, so frequent inspections could put off its end for ever.
// Once it is overdue, the next inspection waits for it.
#pragma once

#include "heapscope/native/stopping/tasks.h"

namespace heapscope::native {

/// The longest timeout that is worth renewing for the sake of a thread's registers.
constexpr std::uint64_t short_timeout_ns = 1'000'000'000;

/// Call while the thread is stopped, just before it restarts a call with a short timeout.
void note_renewed_timeout(TaskNumber task, std::uint64_t timeout_ns);

/// Call before threads are stopped.
void wait_for_overdue_calls();

}  // namespace heapscope::native
