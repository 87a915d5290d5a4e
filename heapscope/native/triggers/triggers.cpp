#include "heapscope/native/triggers/triggers.h"

namespace heapscope::native {

void start_triggers() {}

void patch_new_objects() {}

void stop_triggers() {}

bool warn_of_unmatched_triggers() {
    return false;
}

}  // namespace heapscope::native
