#pragma once

#include "heapscope/native/symbols/loaded_code.h"
#include "heapscope/native/triggers/patcher.h"

namespace heapscope::native {

/// It is never destroyed, and `code` must not be either.
Patcher* make_patcher(CodeMap& code);

}  // namespace heapscope::native
