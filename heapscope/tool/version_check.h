#pragma once

namespace heapscope::tool {

/// Ends the process with advice if the Valgrind whose files the tool runs with is not the version
/// whose core it holds. The tool is static, so it outlives an upgrade; the core's preload does not.
void refuse_other_valgrind();

}  // namespace heapscope::tool
