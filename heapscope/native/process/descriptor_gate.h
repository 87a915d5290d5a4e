// The kernel gives each new descriptor the lowest free number, so one that the profiler's thread
// makes has a low number for a moment. A shell that redirects to that number, or a daemon that
// closes its input and opens another, would then go wrong. So the two sides take turns.
//
// Neither waits for long, since the other may be blocked.
#pragma once

namespace heapscope::native {

/// Call first on each thread of the profiler's. The program's own threads need no gate.
void mark_own_thread();

/// The profiler holds this from before it makes a descriptor until that has been moved up or
/// closed.
class MakingDescriptor {
public:
    MakingDescriptor();
    ~MakingDescriptor();
    MakingDescriptor(const MakingDescriptor&) = delete;
    MakingDescriptor& operator=(const MakingDescriptor&) = delete;
};

/// The program holds this during a call that closes, replaces or queries a descriptor.
class UsingDescriptor {
public:
    UsingDescriptor();
    ~UsingDescriptor();
    UsingDescriptor(const UsingDescriptor&) = delete;
    UsingDescriptor& operator=(const UsingDescriptor&) = delete;
};

/// Call this in a forked child, where the threads that held the gate no longer exist.
void open_descriptor_gate();

}  // namespace heapscope::native
