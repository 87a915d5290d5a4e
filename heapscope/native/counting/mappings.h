// The table of mappings in native mode.
#pragma once

#include "heapscope/native/counting/stack_walker.h"
#include "heapscope/native/session_use.h"

namespace heapscope::native {

/// Whether this thread may use the table now. It is in use before the profiler starts, since an
/// allocator maps its first memory while it is being loaded.
bool follows_mappings();

/// Empties the table, for a new session.
void forget_mappings();

/// Whether a call comes from the program, and not from its allocator or the profiler.
bool is_programs_call(Caller caller);

/// Returns the site to charge for the memory that the call makes usable. Call it without a lock,
/// and keep a `SessionUse` until the result is in the table.
recorder::Mapper mapper_of(Caller caller, recorder::MappingKind kind);

/// Call this during an attach, once the recorder has begun. It adds the existing mappings and
/// thread stacks to the table, so that their release can be counted.
void note_preexisting_mappings();

/// Call this before the range is unmapped, moved or replaced. If the program makes that call, any
/// memory in the range from before an attach is taken to be the program's.
void claim_preexisting(Caller caller, AddressRange range);

}  // namespace heapscope::native
