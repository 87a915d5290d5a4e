// Starting the thread that loads the library, in a process that knows nothing of it.
//
// One thread at a time is stopped, for a look at its stack. The first that is at a safe point makes
// one call of `pthread_create`, and goes on. All the rest happens on the new thread, which can wait
// for any lock, since it holds none.
#pragma once

#include "heapscope/attach/process_image.h"
#include "heapscope/protocol/attach.h"

namespace heapscope::attach {

/// Returns remarks for the user, one on each line. Throws std::runtime_error if it fails.
std::string inject(const Target& target, const ProcessImage& image, const std::string& library,
                   const protocol::CommandAddress& command);

}  // namespace heapscope::attach
