// Takes the place of native.cpp in a build without native mode.
#include "config.h"

#include "heapscope/launch/native.h"

namespace heapscope::launch {

void prepare_native_run(const std::vector<std::string>& /*options*/,
                        const std::string& /*program*/) {
    throw std::runtime_error(
        "this heapscope was built without --native; configure said: " HS_NATIVE_STATE);
}

}  // namespace heapscope::launch
