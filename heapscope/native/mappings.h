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

/// Call at an attach, once the recorder has begun. It fills the table with the memory and the
/// threads' stacks that are there already, so that their going can be counted.
void note_preexisting_mappings();

/// Call before a call that unmaps, moves or replaces the range. If that is the program's call, then
/// the memory from before an attach in the range is the program's too.
void claim_preexisting(Caller caller, AddressRange range);

}  // namespace heapscope::native
