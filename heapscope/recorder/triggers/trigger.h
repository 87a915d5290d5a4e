// What --start-at, --snapshot-at and --stop-at mean. The Valgrind tool and native mode each find
// the functions in their own way, and both follow these rules.
#pragma once

#include "heapscope/base/text_buffer.h"
#include "heapscope/protocol/options.h"

namespace heapscope::recorder {

struct Trigger {
    enum class Action : std::uint8_t { start, snapshot, stop };

    Action action;
    /// The option's value, which is also the name of its snapshots.
    std::string_view function;

    /// Such as `--start-at=main`.
    TextBuffer as_option() const;
    bool is_address() const { return function.starts_with("0x"); }
    /// Whether entering the function of this name fires it. `rust_name` may be empty.
    bool names_function(std::string_view name, std::string_view rust_name) const;
};

/// Returns the triggers in the order in which they fire, so that a function with several has its
/// snapshot taken while recording is on.
Vector<Trigger> triggers_in(const protocol::Options& options);

// A jump to a function's first instruction counts as a new call, unless one of the next two holds
// for the function that it comes from.

/// Whether `source` is the function itself or its cold part. Such a jump closes a loop that begins
/// at the entry.
bool is_part_of(std::string_view source, std::string_view function);
/// A thunk fires its function's triggers itself, because the function may be inlined into it.
bool is_thunk_to(std::string_view source, std::string_view function);

}  // namespace heapscope::recorder
