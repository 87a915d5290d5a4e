// Wrapping the functions that only some allocators have, such as `mallocx` and `mi_malloc`.
//
// This library cannot export them: a program that tests for one would take it for the allocator.
// So when an allocator is loaded, its own table of symbols is changed to give the wrappers, and so
// are the references that the loader has already bound. A name is then found exactly where it
// would be found without the profiler.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string_view>

#include "heapscope/base/vector.h"
#include "heapscope/native/hooks/rebinding.h"

namespace heapscope::native {

enum class Allocator : std::uint8_t { jemalloc, tcmalloc, mimalloc, tbb };

struct alignas(64) Redirect {
    Allocator allocator;
    std::string_view name;
    /// Returns the wrapper's address. It is a function because casting that address to a number is
    /// not a constant expression. It is null for a function that is called but not wrapped.
    std::uintptr_t (*wrapper)();
    /// Set before the wrapper can be reached.
    std::atomic<std::uintptr_t> real = 0;
    /// A library that is still loaded defines `real`.
    bool is_bound = false;

    template <typename Function>
    Function* real_as() const {
        // The caller reached the wrapper by a plain load of a pointer that was patched after `real`
        // was set. Only a fence keeps the next load from overtaking that one.
        std::atomic_thread_fence(std::memory_order_acquire);
        return reinterpret_cast<Function*>(real.load(std::memory_order_relaxed));
    }
};

/// Wraps the allocators that have been loaded since the last call.
void redirect_allocators();

// An attached library wraps allocators only between these two calls.

void begin_redirects();
/// Appends the rebindings that were made to `done`, so that the caller can undo them.
void end_redirects(Vector<Rebinding>& done);

/// Call when the loader has bound an object, before its constructors run.
void on_object_loaded();

/// Call at exit. Warns of an allocator whose loading went unnoticed.
void check_for_missed_allocators();

/// The allocator whose shared library `code` lies in. It takes no lock.
std::optional<Allocator> allocator_at(const void* code);

}  // namespace heapscope::native

#define HS_REDIRECT(allocator, name, wrapper)                                      \
    [[gnu::section("heapscope_redirects"),                                         \
      gnu::used]] static constinit ::heapscope::native::Redirect redirect_##name { \
        allocator, #name, wrapper                                                  \
    }
