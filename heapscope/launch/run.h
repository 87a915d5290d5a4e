#pragma once

namespace heapscope::launch {

/// `heapscope run`: takes the arguments after "run", and gives the exit status.
int run(int argc, char** argv);

}  // namespace heapscope::launch
