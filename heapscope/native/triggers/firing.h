// The path from a trampoline to the recorder.
#pragma once

#include <cstdint>

namespace heapscope::native {

/// The routine that trampolines call; see `hook.h`. It leaves every register and `errno` as they
/// were. `on_new_objects` is for the loader's hook.
std::uintptr_t prepare_hook_entry(void (*on_new_objects)());

}  // namespace heapscope::native
