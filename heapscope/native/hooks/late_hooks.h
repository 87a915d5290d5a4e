// The hooks, for a library that was not preloaded.
//
// The list of hooks is the list of the functions that this library exports. A preloaded library
// comes first, so the loader binds everyone to it. Here the same bindings are made by hand: in the
// symbols of the libraries that define the functions, and in the references to them.
#pragma once

#include "heapscope/base/text_buffer.h"

namespace heapscope::native {

/// Loads what reports the objects that the program loads from now on. Gives the cause if it
/// cannot.
void follow_loading(TextBuffer& cause);

/// False if the system forbids it, and then nothing has changed. Call it after `find_next_symbols`.
bool install_hooks();

/// A thread that was binding a call during `install_hooks` may have written the old address since.
void repeat_hooks();

/// A wrapper's address that the program has copied meanwhile stays good, as the library stays.
void remove_hooks();

}  // namespace heapscope::native
