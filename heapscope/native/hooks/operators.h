#pragma once

namespace heapscope::native {

/// Settles how `new` and `delete` are served. Call once the next symbols are known.
void choose_operators();

}  // namespace heapscope::native
