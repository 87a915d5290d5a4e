// Newer cores read an object's lines and unwind tables when they are first asked for. By then a
// server may have been upgraded, or may have lost sight of its files, so the tool has them read at
// once. The exception is an object for which that would start a download from debuginfod.
#pragma once

#include "heapscope/tool/core.h"

namespace heapscope::tool::debug_info {

void start_loading();
/// Call when the core has found a new object.
void load_new_objects();
/// Call before an object's lines are looked up.
void load_object(DebugInfo* object);

/// Whether the path of an object whose reading was put off no longer leads to the file that was
/// loaded.
bool has_lost_file(const DebugInfo* object);

}  // namespace heapscope::tool::debug_info
