// The definitions that this library's own hide from the program.
#pragma once

#include <atomic>

namespace heapscope::native {

struct alignas(16) NextSymbol {
    const char* name;
    std::atomic<void*> address = nullptr;

    /// Also looks where only `caller` can see, as among the dependencies of a plug-in.
    void* find_for(const void* caller);
    void* find();
};

template <typename Function>
struct Next : NextSymbol {
    /// Returns null before `find_next_symbols`, and if no library had the function at the start.
    /// Acquire, because another thread may have found it in a library that it has just loaded.
    Function* get() const {
        return reinterpret_cast<Function*>(address.load(std::memory_order_acquire));
    }

    /// For a function of the C library that an allocator may call while it sets itself up. That is
    /// no time to start the profiler, but a lookup that succeeds allocates nothing.
    Function* require() {
        Function* known = get();
        return known != nullptr ? known : reinterpret_cast<Function*>(find());
    }

    Function* get_for(const void* caller) {
        Function* known = get();
        return known != nullptr ? known : reinterpret_cast<Function*>(find_for(caller));
    }
};

/// Whether the loader binds the program to this library's functions. If not, see `late_hooks.h`.
bool is_preloaded();

/// The definition that this library's function of that name stands in for, or null.
void* find_next(const char* name);

/// Looks up every `HS_NEXT` at once, as the loader cannot be asked in a signal handler or after
/// `vfork`.
void find_next_symbols();

/// Makes a lookup in the very library that defines the next `malloc` and its kin give this
/// library's, as any other lookup does. Python's ctypes asks in that way. Call it after
/// `find_next_symbols`.
void redirect_next_allocator();

/// Call after a lookup that may have failed: the program must not find its message.
void clear_loader_error();

/// The start of the object file that holds `address`, or null.
const void* object_of(const void* address);

/// Whether the program, or a library that was preloaded before this one, defines the symbol itself.
bool is_replaced_by_program(const char* name);

}  // namespace heapscope::native

#define HS_NEXT(variable, name, ...)                                      \
    [[gnu::section("heapscope_next"),                                     \
      gnu::used]] static constinit ::heapscope::native::Next<__VA_ARGS__> \
        variable {                                                        \
        { name }                                                          \
    }
