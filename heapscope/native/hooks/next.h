// Finds the real functions behind this library's wrappers, as `RTLD_NEXT` does.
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

    /// Looks the function up if need be. An allocator may call it while it initialises itself,
    /// which is too early to start the profiler. A lookup that succeeds is safe then, as it
    /// allocates nothing.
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

/// Makes `dlsym` return the wrappers even when it is given the handle of the library that defines
/// the real `malloc`, as by Python's ctypes. Call it after `find_next_symbols`.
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
