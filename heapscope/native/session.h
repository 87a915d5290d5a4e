// The profiler's state in this process. A *session* lasts from the start of the process, or an
// attach, to its end or a detach. See `session_use.h` for when a thread may touch it.
#pragma once

#include <atomic>

#include "heapscope/base/immortal.h"
#include "heapscope/native/counting/live_blocks.h"
#include "heapscope/native/counting/shared_recorder.h"
#include "heapscope/native/start_up.h"
#include "heapscope/native/symbol_reader.h"
#include "heapscope/protocol/native.h"

namespace heapscope::native {

/// See `fast_paths.h`.
enum class FastPath : std::uint8_t { none, early, recorded };

/// The flags that the hooks read without a lock. `MADV_WIPEONFORK` zeroes them in a child, so one
/// that bypasses the fork handlers, by `clone` or `_Fork`, counts nothing and leaves its parent's
/// files alone. The kernel wipes whole pages, so no other variable may share a page with them.
struct alignas(largest_page_bytes) Switches {
    /// Allocations go to the recorder. It is set only with all the recorder's parts locked.
    std::atomic<bool> counting = false;
    std::atomic<FastPath> fast_path = FastPath::none;

    // These are read with relaxed order, because they only choose a path and publish no data.

    /// A copy of the recorder's own flag.
    std::atomic<bool> recording = false;
    /// A wall-clock snapshot or the trigger file may be due before the next event.
    std::atomic<bool> has_timers = false;
    /// See `inspect::clear_stale_pointers`.
    std::atomic<bool> clears_new_blocks = false;
};

inline constinit Switches the_switches;
inline constinit Immortal<protocol::Settings> the_settings;
inline constinit Immortal<SharedRecorder> the_shared_recorder;

inline recorder::Recorder& the_recorder() {
    return the_shared_recorder->recorder();
}

/// Acquire, so that a thread that finds a session also sees its recorder and tables constructed.
inline bool is_counting() {
    return the_switches.counting.load(std::memory_order_acquire);
}

/// Updates `the_switches`. Call it with the accounts locked whenever recording may have been turned
/// on or off.
void publish_switch();

inline void stop_counting() {
    the_switches.fast_path = FastPath::none;
    the_switches.counting = false;
}

/// Loads the reader on first use, and never unloads it. Returns null and sets `cause` if that
/// fails.
const SymbolReader* symbol_reader(TextBuffer& cause);

enum class Entry : std::uint8_t { start, attach };

// Call these three in order to make a session. The first two may fail, and then set `cause`.

/// The settings and the recorder exist afterwards, even if it fails.
bool create_session(std::string_view option_list, Entry entry, TextBuffer& cause);
bool open_files(TextBuffer& cause);
void begin_session();

/// Makes the session this process's own, and starts counting. A forked child calls it too.
void publish_session();

/// Stops counting, closes the descriptors and tries `destroy_session`. Call it without a lock.
void close_session();
/// Frees a session that is closed. False if a thread still uses it.
bool destroy_session();

/// This is also true in a child that has inherited a session without taking it over.
bool is_session_open();

/// Whether the recorder exists and is this process's, which it is not after `vfork`.
bool owns_recorder();

/// Sessions are numbered from 1.
std::uint32_t session_number();

/// A flag that is reset for each session, for a warning that each profile needs only once.
class OncePerSession {
public:
    bool is_spent() const { return spent_in_ == session_number(); }
    /// True for the first caller.
    bool take() { return !is_spent() && spent_in_.exchange(session_number()) != session_number(); }

private:
    std::atomic<std::uint32_t> spent_in_ = UINT32_MAX;
};

/// How many of the modules with thread-local storage are there only for the profiler.
std::size_t own_tls_modules();

}  // namespace heapscope::native
