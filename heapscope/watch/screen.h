#pragma once

#include "heapscope/watch/view.h"

namespace heapscope::watch {

/// Shows `list` on the whole terminal until the user leaves, or `refreshes` have been shown (0 for
/// no limit). Returns false at once if the terminal cannot do that.
bool watch_on_screen(WatchList& list, View view, std::chrono::microseconds interval,
                     std::size_t refreshes);

}  // namespace heapscope::watch
