// The profiler's descriptors. They lie far above the program's, but it may still close them or
// put files of its own in their place, by a system call that no wrapper sees. So each is checked
// before it is used, and opened again if it is gone. All of this needs the files' lock.
#pragma once

#include <cstdint>
#include <optional>

#include "heapscope/native/process/descriptor_gate.h"
#include "heapscope/native/system.h"

namespace heapscope::native {

struct FileIdentity {
    std::uint64_t device;
    std::uint64_t inode;

    friend bool operator==(const FileIdentity&, const FileIdentity&) = default;
};

std::optional<FileIdentity> identity_of(int descriptor);

// These three need no lock. They give a descriptor that is out of the program's way, or a negated
// errno value.

/// Moves the descriptor that a system call has returned. The caller holds a `MakingDescriptor`.
long move_descriptor_up(long result);

template <typename... Arguments>
long make_descriptor(long call, Arguments... arguments) {
    const MakingDescriptor gate;
    return move_descriptor_up(system_call(call, arguments...));
}

long open_descriptor(const char* path, int flags);

/// Takes ownership of the result of one of those. Returns a handle, or the negated errno value. If
/// there is a path, the file is opened again with `flags` whenever the program has closed it.
int keep_descriptor(long result, const char* path = "", int flags = 0);

/// The handle's descriptor, or -1.
int descriptor_of(int handle);
void close_descriptor(int handle);
/// Hands the descriptor over to the caller.
int release_descriptor(int handle);
void close_files();
/// Takes the file's advisory lock, now and whenever it is opened again. 0 or a negated errno value.
long lock_descriptor(int handle);

/// A quick check without a lock, since it runs for every `close` of the program.
bool may_keep_descriptor_within(unsigned first, unsigned last);
std::optional<unsigned> first_kept_descriptor(unsigned first, unsigned last);
/// Moves whatever is kept under this number to another.
void vacate_descriptor(int descriptor);

/// Like `write`, but it raises neither SIGPIPE nor SIGXFSZ. It takes a descriptor, not a handle.
long write_quietly(int descriptor, const void* bytes, std::size_t count);

/// Opens again the files that the program has closed. Call it before the process loses the rights
/// or the root folder that this needs.
void restore_descriptors();

}  // namespace heapscope::native
