// The start of the library when it is loaded, and what it learns about the process then.
#pragma once

namespace heapscope::native {

/// Starts the profiler unless that is done, since other libraries allocate before this one's
/// constructor runs. `caller` is the code that allocates, if any.
void ensure_started(const void* caller = nullptr);

/// False until `ensure_started` has opened the recorder, or has found that there is to be none.
bool has_finished_starting();

/// Whether the executable defines `malloc`. Its calls of that then never reach the wrappers.
bool program_has_own_malloc();

bool is_in_loader(const void* code);

}  // namespace heapscope::native
