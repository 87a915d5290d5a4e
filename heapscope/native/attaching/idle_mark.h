// The library is never unloaded, so `ctl` and `attach` need another way to tell whether it is
// recording. An idle process has a named page among its mappings, which a forked child inherits.
#pragma once

namespace heapscope::native {

void set_idle_mark(bool is_idle);

}  // namespace heapscope::native
