#pragma once

namespace heapscope::tool {

/// Ends the process with advice if the installed Valgrind is not the version that the tool was
/// built with. The tool has the core linked in, but an upgrade replaces the core's preload library.
void refuse_other_valgrind();

}  // namespace heapscope::tool
