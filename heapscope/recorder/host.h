// All that the recorder asks of the world. The Valgrind tool, the native library and the unit tests
// each define these functions, so that none of the calls is indirect.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "heapscope/base/address_range.h"
#include "heapscope/base/text_buffer.h"

namespace heapscope::recorder {
class Mappings;
}

namespace heapscope::host {

// Files. A negative result is an errno value, negated.

enum class OpenMode { status_only, read, append, create_new, create_or_open };

struct FileStatus {
    bool regular = false;
    std::uint64_t modified_ns = 0;
};

/// The descriptor is closed on exec, and out of the program's reach.
int open_file(const char* path, OpenMode mode);
void close_file(int file);
std::int64_t read_file(int file, std::span<std::uint8_t> into, std::uint64_t offset);
/// Without an offset it writes at the file's position, as a pipe needs. It raises no signal.
std::int64_t write_file(int file, std::span<const std::uint8_t> bytes,
                        std::optional<std::uint64_t> offset);
int truncate_file(int file, std::uint64_t size);
/// Takes an advisory lock until the file is closed. False only if another process holds it.
bool try_lock_file(int file);
bool can_create_in(const char* folder);
void remove_file(const char* path);
std::optional<FileStatus> file_status(const char* path);
std::optional<FileStatus> file_status(int file);

// Clocks.

std::uint64_t monotonic_us();
std::uint64_t unix_time_us();
/// What all threads of the process have used, the profiler included.
std::uint64_t processor_time_us();
std::uint64_t executed_instructions();

// The process.

struct ThreadIdentity {
    std::uint64_t system_id = 0;
    TextBuffer name;
};

std::uint64_t process_id();
std::uint64_t parent_process_id();
TextBuffer host_name();
ThreadIdentity current_thread();
const char* environment_variable(const char* name);
/// Prints one line of a warning or an error.
void print_line(std::string_view line);

// Memory.

/// A range of the profiler's own memory.
struct OwnRange {
    AddressRange range;
    /// Much of it may have been read but never written. It must stay mapped and readable.
    bool is_sparse = false;
};

std::size_t page_bytes();
/// Whether the program's page at this address can be read without a fault.
bool is_readable(std::uintptr_t address);
/// Copies memory through the kernel, so that nothing can fault. Returns the number of bytes copied,
/// and stops at the first page that cannot be read.
std::size_t read_memory(std::uintptr_t address, std::span<std::uint8_t> into);
/// Like `mincore`, with a flag for each page from `begin` on. False if it fails.
bool find_resident_pages(std::uintptr_t begin, std::span<std::uint8_t> flags);
/// Replaces the content of `ranges`. They do not overlap.
void list_own_memory(Vector<OwnRange>& ranges);
/// Whether the profiler could map this much more. `resize_memory` ends the process if it cannot.
bool has_room_for(std::size_t bytes);
/// Maps zeroed pages for a table that may be too large. Unlike `resize_memory`, it returns null on
/// failure.
void* map_scratch(std::size_t bytes);
void unmap_scratch(void* memory, std::size_t bytes);
/// How much of its own memory the profiler has unmapped so far.
std::uint64_t own_released_bytes();
/// The address space of Valgrind and the tool; 0 in native mode.
std::uint64_t profiler_mapped_bytes();

/// See `recorder::LockedMappings`. In the lock order, this lock comes after those of the recorder's
/// parts.
recorder::Mappings& mappings();
void lock_mappings();
void unlock_mappings();

// These two are called with all parts of the recorder locked, and may unlock them for a while.

/// Gives the program's free heap back to the system.
void release_free_heap();
/// Runs the inspection that the recorder has due.
void inspect_now();

// Symbols.

class SymbolSink {
public:
    /// `bias` is what the loader has added to the addresses in the object file.
    virtual void object(std::string_view path, std::uintptr_t bias) = 0;
    /// Called for the innermost inlined function first. What is unknown is empty or 0.
    virtual void location(std::string_view function, std::string_view file, std::uint32_t line) = 0;
    /// The name that the reports print for a Rust function whose symbol the host's usual demangler
    /// does not fully decode. Patterns are tried on it too; the files do not hold it.
    virtual void rust_name(std::string_view name) = 0;

protected:
    ~SymbolSink() = default;
};

void describe_code(std::uintptr_t address, SymbolSink& sink);

}  // namespace heapscope::host
