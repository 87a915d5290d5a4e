// The tool's side of Valgrind's command line.
#pragma once

#include "heapscope/recorder/identity.h"

namespace heapscope::tool {

void declare_options();
/// Adds what the core's options say, and refuses a combination that cannot work.
void settle_options();
recorder::Program describe_program();
/// Gives the core a copy of the environment, which a program may overwrite with its title. The core
/// names vgdb's FIFOs from it after each command, and dies if the names have changed.
void detach_core_environment();

/// Ends Valgrind before the program has started.
[[noreturn]] void refuse(std::string_view cause);

}  // namespace heapscope::tool
