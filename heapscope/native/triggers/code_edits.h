// Changes the program's code, also while its threads are running it.
#pragma once

#include <string>
#include <vector>

#include "heapscope/native/triggers/patcher.h"

namespace heapscope::native {

/// A replacement of some bytes of code. No thread may be executing inside them, except at the
/// first.
struct CodeEdit {
    std::uintptr_t address;
    /// These have the same length.
    std::string before;
    std::string after;
    /// The function's other edits may redirect jumps away from the middle of this one, so this one
    /// is undone first.
    bool is_first_of_function = false;

    CodeEdit reversed() const { return {address, after, before}; }
};

/// Whether the process's code at `address`, which must be mapped, has these bytes.
bool is_in_memory(std::uintptr_t address, std::string_view bytes);

/// Whether an edit of this length can be made at that address while threads run.
bool can_edit(std::uintptr_t address, std::size_t bytes);

inline constexpr std::string_view forbidden_by_system =
    "the system does not let this process change its code";

/// Makes all the edits, or none if the system forbids it.
bool apply_edits(const std::vector<CodeEdit>& edits, CodeUse use);

}  // namespace heapscope::native
