// The library stays in a process for good, so `ctl` and `attach` need another sign of whether it is
// at work. An idle process has a named page among its mappings, which a forked child inherits.
#pragma once

namespace heapscope::native {

void set_idle_mark(bool is_idle);

}  // namespace heapscope::native
