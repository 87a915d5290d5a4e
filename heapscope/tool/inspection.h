#pragma once

namespace heapscope::tool {

/// Call while `VG_(client_envp)` still points into the program's stack.
void prepare_inspections();
/// Call after each request, trigger and tick.
void inspect_if_due();

}  // namespace heapscope::tool
