// What to tell a user whose program has made no allocation that the tool could see.
#pragma once

namespace heapscope::tool {

/// Call before the program is replaced. Tells whether it has warned.
bool warn_if_static();

/// Call when the process ends.
void explain_if_no_allocations(bool has_children);

}  // namespace heapscope::tool
