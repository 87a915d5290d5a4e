// Carries the recorder through `fork`.
#pragma once

#include "heapscope/protocol/attach.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::native {

/// Registers the fork handlers. It does nothing unless the library is preloaded.
void follow_forks();
/// The same for an attached library, through the handlers that the injected thread has registered.
void follow_forks(protocol::AttachRequest& request);
/// Warns if forks cannot be followed.
void check_fork_handlers(recorder::Recorder& recorder);

bool has_children();

/// Delays the program's forks while a session is made or ended, since a child would inherit half a
/// session and the loader's locks held. A forking thread may hold a lock that this work needs, so
/// either side stops waiting once the other has stalled for a second.
class ForkPause {
public:
    ForkPause();
    ~ForkPause();
    ForkPause(const ForkPause&) = delete;
    ForkPause& operator=(const ForkPause&) = delete;
};

}  // namespace heapscope::native
