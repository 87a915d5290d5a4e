#pragma once

namespace heapscope::native {

/// Decides how `new` and `delete` are served. Call it after `find_next_symbols`.
void choose_operators();

}  // namespace heapscope::native
