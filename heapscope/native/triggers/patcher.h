// The interface to the part of the triggers that runs in the reader of symbols. That part finds the
// code that the triggers name, and patches it to call the preloaded library.
//
//     the function            its trampoline, in a page nearby
//
//     f:  jmp ------------->  call the hook entry        `firing.cpp` saves the registers and fires
//         ...                 the displaced instructions
//         the rest  <-------  jmp
//
// `detours.h` says which instructions may be displaced.
#pragma once

#include <link.h>

#include "heapscope/native/symbol_reader.h"
#include "heapscope/native/triggers/hook.h"

namespace heapscope::native {

/// Whether some thread may be in an object's code while it is patched.
enum class CodeUse : std::uint8_t { idle, running };

class FunctionSink {
public:
    /// It is called on the reader's stack, and must not call the reader.
    virtual void offer(std::string_view name, std::string_view rust_name) = 0;

protected:
    ~FunctionSink() = default;
};

/// How far a listing of the functions has come.
struct FunctionCursor {
    std::uintptr_t object = 0;
    std::size_t function = 0;
};

/// Its functions need the reader's lock. For all but the last, the caller must also keep objects
/// from being unloaded.
class Patcher {
public:
    /// Gives a lasting copy of each trigger. `loader_hook` is the function by which the loader
    /// tells debuggers of its objects.
    virtual std::span<ArmedTrigger* const> start(std::span<const recorder::Trigger> triggers,
                                                 std::uintptr_t hook_entry,
                                                 std::uintptr_t loader_hook) = 0;
    /// Call whenever objects have come or gone, before `patch`.
    virtual void look_at_mappings() = 0;
    /// Does nothing for an object that it has seen. The warnings last until the next call.
    virtual std::span<const Warning> patch(const dl_phdr_info& object, CodeUse use) = 0;
    /// Puts the code back, while threads may be running it.
    virtual void stop() = 0;

    /// Offers the next batch of functions from the objects that `patch` has seen, which takes a few
    /// milliseconds. Returns whether there are more.
    virtual bool list_functions(FunctionCursor& cursor, FunctionSink& sink) = 0;

protected:
    ~Patcher() = default;
};

}  // namespace heapscope::native
