// The recorder through `fork`.
#pragma once

namespace heapscope::native {

void follow_forks();
bool has_children();

}  // namespace heapscope::native
