#pragma once

#include "heapscope/profile/inputs.h"

namespace heapscope::profile {

/// Returns a `Lack` for each MPI job that has a rank with no file among `inputs`.
std::vector<Lack> missing_ranks(const std::vector<Input>& inputs);

}  // namespace heapscope::profile
