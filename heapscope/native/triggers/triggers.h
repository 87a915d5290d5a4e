// --start-at, --stop-at and --snapshot-at in native mode.
#pragma once

namespace heapscope::native {

// Call these without a lock. Other threads may be running.

/// Patches the functions that the options name, in the code that is loaded. Call it once counting
/// has begun.
void start_triggers();
/// The same for objects that have been loaded since, before their constructors run. It does nothing
/// unless triggers have been started.
void patch_new_objects();
/// Puts the code back as it was.
void stop_triggers();

/// Call this at the end, with all parts of the recorder locked. Returns whether it gave a warning.
bool warn_of_unmatched_triggers();

}  // namespace heapscope::native
