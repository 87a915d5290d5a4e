#pragma once

#include "heapscope/native/triggers/named_code.h"

namespace heapscope::native {

/// A message for each trigger and each reason that some of its functions were refused for.
std::vector<std::string> describe_refusals(const NamedFunctions& functions, ObjectCode& object,
                                           std::string_view path);

}  // namespace heapscope::native
