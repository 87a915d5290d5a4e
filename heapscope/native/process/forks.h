// The recorder through `fork`.
#pragma once

#include "heapscope/protocol/attach.h"
#include "heapscope/recorder/recorder.h"

namespace heapscope::native {

/// It does nothing unless the library is preloaded.
void follow_forks();
/// The same for one that is not, by way of the handlers that its loading thread has registered.
void follow_forks(protocol::AttachRequest& request);
/// Warns if forks cannot be followed.
void check_fork_handlers(recorder::Recorder& recorder);

bool has_children();

/// Holds the program's forks up while a session is made or ended: a child would inherit half of it,
/// and the loader's locks held. A thread that forks may hold a lock that is needed, so either side
/// gives up once the other has been stalled for a second.
class ForkPause {
public:
    ForkPause();
    ~ForkPause();
    ForkPause(const ForkPause&) = delete;
    ForkPause& operator=(const ForkPause&) = delete;
};

}  // namespace heapscope::native
