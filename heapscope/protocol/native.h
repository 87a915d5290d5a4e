// What the preloaded library agrees on with `heapscope run` and `heapscope ctl`.
#pragma once

#include <array>
#include <utility>

#include "heapscope/protocol/options.h"

namespace heapscope::protocol {

inline constexpr std::string_view library_name = "libheapscope-native.so";
inline constexpr std::string_view load_hook_library_name = "libheapscope-load-hook.so";
/// A process that has the library but is not profiled has a mapping of this name.
inline constexpr const char* idle_mark_name = "heapscope-idle";
inline constexpr const char* preload_variable = "LD_PRELOAD";
inline constexpr const char* tunables_variable = "GLIBC_TUNABLES";
/// The symbol reader runs with a second C library, which uses up static thread-local storage that
/// the program's plug-ins may need. This makes the loader reserve storage for five namespaces
/// instead of four.
inline constexpr std::string_view namespace_tunable = "glibc.rtld.nns=5";
/// Holds the options, each written by `append_word`.
inline constexpr const char* options_variable = "HEAPSCOPE_NATIVE";

/// A symbol and a name for each sanitizer that has an allocator of its own.
inline constexpr std::array<std::pair<const char*, const char*>, 3> sanitizers{{
    {"__asan_init", "AddressSanitizer"},
    {"__msan_init", "MemorySanitizer"},
    {"__tsan_init", "ThreadSanitizer"},
}};

/// Whether an entry of an environment sets this variable.
bool assigns(std::string_view entry, std::string_view name);
/// Works like `getenv`, which cannot be used because a program may have replaced it.
const char* value_in(char* const* environment, std::string_view name);

/// Whether a running process has written a title for `ps` over its first argument.
bool is_title(std::string_view first_argument, std::string_view executable);

/// A request and its answer are one packet each, on a Unix socket in the abstract namespace.
inline constexpr std::size_t largest_packet = 8192;
/// The rest of the name is random, so that no other process can bind it first.
TextBuffer socket_name_prefix(std::uint64_t pid);

/// Appends the word as `LENGTH:TEXT `, which needs no escaping.
void append_word(TextBuffer& list, std::string_view word);
Names split_words(std::string_view list);

struct Settings {
    Options options;
    bool trace_children = true;
};

/// Returns false and sets `cause` if an option is wrong or needs Valgrind. The words must outlive
/// the settings.
bool parse_settings(std::span<const std::string_view> words, Settings& settings, TextBuffer& cause);

}  // namespace heapscope::protocol
