// All of libheapscope-load-hook.so. Each new object calls `__gmon_start__` if the global scope has
// it. The main library stays out of that scope when it is attached, since its other functions would
// then take the place of a plug-in's own.
#include "heapscope/native/system.h"

extern "C" {
[[gnu::visibility("default")]] void (*heapscope_load_handler)() = nullptr;
}

HS_REPLACE(void, __gmon_start__, ()) {
    if (heapscope_load_handler != nullptr) {
        heapscope_load_handler();
    }
}
