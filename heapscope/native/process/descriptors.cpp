#include "heapscope/native/process/descriptors.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>

#include "heapscope/base/text_buffer.h"
#include "heapscope/native/host/memory.h"

namespace heapscope::native {
namespace {

struct Kept {
    void clear() {
        identity.reset();
        descriptor = 0;
    }

    std::optional<FileIdentity> identity;
    std::atomic<int> descriptor = 0;
    int flags = 0;
    bool locked = false;
    TextBuffer* path = nullptr;
};

constinit std::array<Kept, 16> table;

Kept* entry_of(int handle) {
    return handle >= 0 && table[handle].identity ? &table[handle] : nullptr;
}

bool is_intact(const Kept& kept) {
    return identity_of(kept.descriptor) == kept.identity;
}

long lock(int descriptor) {
    return system_call(SYS_flock, descriptor, LOCK_EX | LOCK_NB);
}

bool open_again(Kept& kept) {
    // A pipe without a reader must not block.
    const auto opened =
        static_cast<int>(open_descriptor(kept.path->c_str(), kept.flags | O_NONBLOCK));
    if (opened < 0) {
        return false;
    }
    if (kept.path->view().starts_with("/proc/self/")) {
        kept.identity = identity_of(opened);
    }
    if (identity_of(opened) != kept.identity) {
        system_call(SYS_close, opened);
        return false;
    }
    system_call(SYS_fcntl, opened, F_SETFL, kept.flags);
    kept.descriptor = opened;
    if (kept.locked) {
        lock(kept.descriptor);
    }
    return true;
}

}  // namespace

// It stays below 4096, because the limit may be a million and each fork copies the kernel's table
// up to the highest descriptor.
long move_descriptor_up(long result) {
    if (result < 0) {
        return result;
    }
    constexpr rlim_t highest = 4096;
    rlimit limit{};
    system_call(SYS_prlimit64, 0, RLIMIT_NOFILE, 0, &limit);
    const rlim_t top = std::min(limit.rlim_cur, highest);
    const long moved = system_call(SYS_fcntl, result, F_DUPFD_CLOEXEC,
                                   top - std::min<rlim_t>(top / 2, table.size()));
    if (moved < 0) {
        return result;
    }
    system_call(SYS_close, result);
    return moved;
}

long open_descriptor(const char* path, int flags) {
    constexpr mode_t for_all = 0666;
    return make_descriptor(SYS_openat, AT_FDCWD, path, flags, for_all);
}

std::optional<FileIdentity> identity_of(int descriptor) {
    struct stat status {};
    if (system_call(SYS_fstat, descriptor, &status) != 0) {
        return std::nullopt;
    }
    return FileIdentity{status.st_dev, status.st_ino};
}

int keep_descriptor(long result, const char* path, int flags) {
    if (result < 0) {
        return static_cast<int>(result);
    }
    auto* kept = std::ranges::find_if(table, [](const Kept& other) { return !other.identity; });
    if (kept == table.end()) {
        system_call(SYS_close, result);
        return -EMFILE;
    }
    kept->descriptor = static_cast<int>(result);
    kept->identity = identity_of(kept->descriptor);
    kept->flags = flags & ~(O_CREAT | O_EXCL);
    kept->locked = false;
    kept->path = kept->path != nullptr ? kept->path : create<TextBuffer>();
    *kept->path = TextBuffer::of(path);
    return static_cast<int>(kept - table.begin());
}

int descriptor_of(int handle) {
    Kept* kept = entry_of(handle);
    return kept != nullptr && (is_intact(*kept) || open_again(*kept)) ? kept->descriptor.load()
                                                                      : -1;
}

void close_descriptor(int handle) {
    if (Kept* kept = entry_of(handle)) {
        if (is_intact(*kept)) {
            system_call(SYS_close, kept->descriptor.load());
        }
        kept->clear();
    }
}

int release_descriptor(int handle) {
    const int descriptor = descriptor_of(handle);
    if (Kept* kept = entry_of(handle)) {
        kept->clear();
    }
    return descriptor;
}

void close_files() {
    for (int handle = 0; std::cmp_less(handle, table.size()); ++handle) {
        close_descriptor(handle);
    }
}

long lock_descriptor(int handle) {
    table[handle].locked = true;
    return lock(descriptor_of(handle));
}

bool may_keep_descriptor_within(unsigned first, unsigned last) {
    return std::ranges::any_of(table, [=](const Kept& kept) {
        // Relaxed, because a match is checked again under the lock.
        const unsigned number = kept.descriptor.load(std::memory_order_relaxed);
        return number != 0 && first <= number && number <= last;
    });
}

std::optional<unsigned> first_kept_descriptor(unsigned first, unsigned last) {
    std::optional<unsigned> lowest;
    for (const Kept& kept : table) {
        const unsigned number = kept.descriptor;
        if (kept.identity && first <= number && number <= lowest.value_or(last) &&
            is_intact(kept)) {
            lowest = number;
        }
    }
    return lowest;
}

void vacate_descriptor(int descriptor) {
    for (Kept& kept : table) {
        if (kept.identity && kept.descriptor == descriptor) {
            kept.descriptor = static_cast<int>(move_descriptor_up(descriptor));
        }
    }
}

long write_quietly(int descriptor, const void* bytes, std::size_t count) {
    sigset_t raised;
    sigset_t earlier;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &earlier);
    const long result = system_call(SYS_write, descriptor, bytes, count);
    if (result == -EPIPE || result == -EFBIG) {
        const timespec at_once{};
        system_call(SYS_rt_sigtimedwait, &raised, 0, &at_once, _NSIG / 8);
    }
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
    return result;
}

void restore_descriptors() {
    for (int handle = 0; std::cmp_less(handle, table.size()); ++handle) {
        descriptor_of(handle);
    }
}

}  // namespace heapscope::native
