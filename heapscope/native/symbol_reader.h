// The interface of the library that reads symbols and unwinds. That library lives in a link-map
// namespace of its own, with its own C library and heap, so that the program neither sees the
// symbols of libunwind, libdw and their dependencies nor gets their versions in place of its own.
#pragma once

#include "heapscope/base/address_range.h"
#include "heapscope/base/text_buffer.h"
#include "heapscope/recorder/stacks/frame_walk.h"

namespace heapscope::dwarf {
class ScopeVisitor;
}

namespace heapscope::native {

class Patcher;

struct SourceLocation {
    std::string_view function;
    std::string_view file;
    std::uint32_t line = 0;
};

/// How to step out of the code at one address.
struct StepRule {
    recorder::FrameRule rule;
    /// The code says that it has no caller.
    bool is_last = false;
    /// Unless 0, the frame is realigned and of varying size, as with AVX and automatic arrays. The
    /// caller's stack pointer is kept this far from the frame pointer, which points at its own.
    std::int32_t kept_stack_pointer = 0;
};

struct Warning {
    std::string_view code;
    std::string_view message;
};

struct CodeDescription {
    std::string_view object;
    /// What the loader has added to the addresses in the object's file.
    std::uintptr_t bias = 0;
    /// The innermost inlined function first.
    std::span<const SourceLocation> locations;
    /// Of the outermost function; empty unless that is Rust's.
    std::string_view rust_name;
    StepRule step;
    /// What has newly turned out to be wrong with the object's debug information.
    std::span<const Warning> warnings;
};

struct ExecutableFacts {
    /// Its macros cannot reach the profiler.
    bool has_lost_requests = false;
    /// The name of an allocator inside it, or empty.
    std::string_view linked_allocator;
};

/// How the library tells which memory is its own.
struct MemoryReporter {
    void (*add)(AddressRange range);
    void (*remove)(AddressRange range);
};

/// For one thread at a time, with cancellation off. A result lasts until that function's next call.
struct SymbolReader {
    CodeDescription (*describe)(std::uintptr_t address);
    /// The visitor is called on the library's stack, and must not call the library.
    void (*visit_scopes)(std::uintptr_t address, dwarf::ScopeVisitor& visitor);
    /// The calling thread's return addresses, from `first` outwards; at most `most`.
    std::span<const std::uintptr_t> (*unwind)(std::uintptr_t first, std::size_t most);
    /// The code that has been unmapped since the last call.
    std::span<const AddressRange> (*find_unloaded)();
    /// Opens the files of all loaded code, while they can still be reached.
    void (*open_files)();
    ExecutableFacts (*examine_executable)();
    std::size_t tls_modules;
    /// As C++ or Rust, without Rust's hash. Any other symbol stays as it is.
    std::string_view (*demangle)(const char* symbol);
    /// See `symbols/recent_code.h`.
    std::span<const std::uintptr_t> (*find_recent_code)();
    /// Does the slow part of `describe` for one of those addresses. The code may be gone by now.
    void (*read_ahead)(std::uintptr_t address);
    /// Frees the debug information. What is wrong with it is reported anew when it is read again.
    void (*forget_debug_info)();
    /// Null in a build without triggers.
    Patcher* patcher = nullptr;
};

/// Gives a descriptor, or a negated errno value.
using OpenFile = long(const char* path, int flags);

using OpenSymbolReader = const SymbolReader*(MemoryReporter, OpenFile*);

/// Null, with the cause, if the library cannot be loaded.
const SymbolReader* load_symbol_reader(TextBuffer& cause);

}  // namespace heapscope::native
