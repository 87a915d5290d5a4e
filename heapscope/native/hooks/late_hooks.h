// Installs the hooks when the library was attached and not preloaded.
//
// The list of hooks is the list of the functions that this library exports. A preloaded library
// comes first, so the loader binds everyone to it. Here the same bindings are made by hand: in the
// symbols of the libraries that define the functions, and in the references to them.
#pragma once

#include "heapscope/base/text_buffer.h"

namespace heapscope::native {

/// Loads the small library that reports each object that the program loads from now on. Sets
/// `cause` if that fails.
void follow_loading(TextBuffer& cause);

/// False if the system forbids it, and then nothing has changed. Call it after `find_next_symbols`.
bool install_hooks();

/// Installs the hooks once more, because a thread that was lazily binding a call during
/// `install_hooks` may have written the old address since.
void repeat_hooks();

/// A wrapper's address that the program has copied remains valid, since the library is never
/// unloaded.
void remove_hooks();

}  // namespace heapscope::native
