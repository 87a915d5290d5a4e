// Programs that this process starts, and that will leave no profile. The first is noted without a
// lock or a descriptor, since the caller may be the child of a `vfork`, and is reported later.
#pragma once

namespace heapscope::native {

/// Call one of these before a program is started. Each finds the program as that `exec` function
/// does.
void check_before_execve(const char* path);
void check_before_execvp(const char* name);
void check_before_execveat(int folder, const char* path);

/// Call under the recorder's lock.
void report_unprofiled_child();

}  // namespace heapscope::native
