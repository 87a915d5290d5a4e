// The tool's side of Valgrind's command line.
#pragma once

#include "heapscope/recorder/identity.h"

namespace heapscope::tool {

void declare_options();
/// Adds what the core's options say, and refuses a combination that cannot work.
void settle_options();
recorder::Program describe_program();

/// Ends Valgrind before the program has started.
[[noreturn]] void refuse(std::string_view cause);

}  // namespace heapscope::tool
