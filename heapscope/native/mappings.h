// The table of mappings in native mode.
#pragma once

#include "heapscope/native/session_use.h"
#include "heapscope/native/stack_walker.h"

namespace heapscope::native {

/// Whether this thread may use the table now. It is in use before the profiler starts, since an
/// allocator maps its first memory while it is being loaded.
bool follows_mappings();

/// Empties the table, for a new session.
void forget_mappings();

/// Whether a call comes from the program, and not from its allocator or the profiler.
bool is_programs_call(Caller caller);

/// Whom to charge for memory that the call makes usable. Call it without a lock, and keep
/// the session in use until the mapper is in the table.
recorder::Mapper mapper_of(Caller caller, recorder::MappingKind kind);

}  // namespace heapscope::native
